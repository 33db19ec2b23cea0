//! The IR computes what the JVM computes, and call sites become the operations that they stand for.

use model::Constant::{self, Int};
use model::ir::{Body, CaseLabel, ClosureTarget, Op, Piece, RecordMethod};
use model::{Class, Flags, Name, arithmetic};

use crate::assembler::{Assembler, subroutines};
use crate::jvm::{CLASSIC, Jvm, fixture, method_named, summary};

/// Runs static methods of one class over numbers. An array is its index in `arrays`, and there is one static field.
struct Interpreter<'a> {
    class: &'a Class,
    arrays: Vec<Vec<Constant>>,
    field: Constant,
}

fn int(value: &Constant) -> i32 {
    let Int(value) = *value else { panic!("{value:?} is not an int") };
    value
}

impl Interpreter<'_> {
    fn allocate(&mut self, elements: Vec<Constant>) -> Constant {
        self.arrays.push(elements);
        Int(self.arrays.len() as i32 - 1)
    }

    fn call(&mut self, method: &str, mut registers: Vec<Constant>) -> Constant {
        let body = self.class.body(method_named(self.class, method)).unwrap();
        registers.resize(body.registers as usize, Constant::Null);
        let mut next = 0;
        loop {
            let (pc, op) = (next, &body.code[next as usize].op);
            let get = |register: &u32| registers[*register as usize].clone();
            let position = |register| int(&get(register)) as usize;
            let mut result = None;
            let mut throws = false;
            next += 1;
            match op {
                Op::Const { value, .. } => result = Some(value.clone()),
                Op::Move { from, .. } => result = Some(get(from)),
                Op::Unary { op, value, .. } => result = arithmetic::unary(*op, &get(value)),
                Op::Binary { op, left, right, .. } => {
                    result = arithmetic::binary(*op, &get(left), &get(right));
                    throws = result.is_none();
                }
                Op::GetStatic { .. } => result = Some(self.field.clone()),
                Op::PutStatic { value, .. } => self.field = get(value),
                Op::NewArray { class, lengths, .. } => {
                    let zero = if *class == "[J" { Constant::Long(0) } else { Int(0) };
                    result = Some(self.allocate(vec![zero; position(&lengths[0])]));
                }
                Op::ConstArray { elements, .. } => result = Some(self.allocate(elements.to_vec())),
                Op::ArrayLength { array, .. } => result = Some(Int(self.arrays[position(array)].len() as i32)),
                Op::ArrayLoad { array, index, .. } => {
                    result = Some(self.arrays[position(array)][position(index)].clone())
                }
                Op::ArrayStore { array, index, value } => self.arrays[position(array)][position(index)] = get(value),
                Op::Invoke { call, arguments, .. } => {
                    result = Some(self.call(&call.method.name, arguments.iter().map(get).collect()));
                }
                Op::Goto { target } => next = *target,
                Op::If { comparison, left, right, target } => {
                    let order = int(&get(left)).cmp(&right.as_ref().map_or(0, |right| int(&get(right))));
                    next = if comparison.holds(order) { *target } else { next };
                }
                Op::Switch { value, cases, default } => {
                    next = cases.iter().find(|(key, _)| Int(*key) == get(value)).map_or(*default, |case| case.1);
                }
                Op::Return { value: Some(value) } => return get(value),
                Op::Throw { .. } => throws = true,
                _ => panic!("unexpected {op:?}"),
            }
            if throws {
                next = body.handlers.iter().find(|handler| (handler.start..handler.end).contains(&pc)).unwrap().target;
            } else if let Some(to) = op.result() {
                registers[to as usize] = result.unwrap();
            }
        }
    }
}

#[test]
fn computes_what_the_jvm_computes() {
    #[rustfmt::skip]
    let shuffles = [
        0x04, 0x3b, 0x1a, 0x05, 0x06, 0x07, // local 0 = 1, and the stack is local 0, 2, 3, 4
        0x5e, 0x5f, 0x5a, 0x84, 0, 7,       // dup2_x2, swap, dup_x1, iinc 0
        0x1a, 0x99, 0, 3,                   // iload_0, ifeq to the next instruction
        0x64, 0x68, 0x64, 0x78, 0x64, 0x85, // isub, imul, isub, ishl, isub, i2l
        0x5d, 0x58, 0x85, 0x69, 0xad,       // dup2_x1, pop2, i2l, lmul, lreturn
    ];
    let programs = [CLASSIC["classic/Sums"].clone(), subroutines(49), Assembler::new().finish(49, 1, &shuffles, &[])];
    for bytes in programs {
        let class = summary(&bytes).unwrap();
        let mut jvm = Jvm::start([(&class.name.to_string(), &bytes)]);
        for method in class.methods.iter().filter(|method| method.flags.contains(Flags::PUBLIC | Flags::STATIC)) {
            let ours = Interpreter { class: &class, arrays: Vec::new(), field: Int(0) }.call(&method.name, Vec::new());
            assert_eq!(ours, Constant::Long(jvm.run(&class.name, &method.name).parse().unwrap()), "{}", method.name);
        }
    }
}

fn ops(body: &Body) -> Vec<Op> {
    body.code.iter().map(|inst| inst.op.clone()).collect()
}

fn ops_of(class: &str, method: &str) -> Vec<Op> {
    let class = fixture(class);
    ops(class.body(method_named(&class, method)).unwrap())
}

#[test]
fn folds_only_arrays_of_constants() {
    let ops = ops_of("classic/Sums", "tables");
    assert_eq!(ops[0], Op::ConstArray { to: 0, class: Name::new("[I"), elements: [2, 3, 5, 70000].map(Int).into() });
    assert!(matches!(ops[2], Op::NewArray { .. }));
}

#[test]
fn lambdas_become_closures() {
    let [Op::Closure { closure, .. }, _] = &ops_of("modern/Modern", "first")[..] else { panic!() };
    assert_eq!((closure.method.as_str(), closure.descriptor.as_str()), ("get", "()Ljava/lang/Object;"));
    assert_eq!(closure.captures, [0, 1]);

    let Op::Closure { closure, .. } = &ops_of("modern/Modern", "factory")[0] else { panic!() };
    assert_eq!(closure.interfaces, ["java/util/function/Supplier", "modern/Modern$Marker", "java/io/Serializable"]);
    assert!(matches!(closure.target, ClosureTarget::Method(call) if call.method.name == "<init>"));
}

#[test]
fn concatenations_and_record_methods_keep_their_parts() {
    let Op::Concat { pieces, .. } = &ops_of("modern/Modern", "describe")[0] else { panic!() };
    let (text, value) =
        (|unit: u16| Piece::Text([unit].into()), |value, descriptor| Piece::Value { value, descriptor });
    assert_eq!(**pieces, [text(b'<'.into()), value(0, b'C'), text(1), value(1, b'J')]);

    let equals = Op::RecordMethod { to: 2, method: RecordMethod::Equals, arguments: [0, 1].into() };
    assert_eq!(ops_of("modern/Modern$Leaf", "equals")[0], equals);
}

/// The operation for a call site that takes null and 0, with labels of each kind as its static arguments.
fn call_site(class: &str, bootstrap: &str) -> Op {
    let mut assembler = Assembler::new();
    let (colour, red) = (assembler.class("Colour"), assembler.string("RED"));
    let factory = assembler.handle("java/lang/Enum$EnumDesc", "of");
    let invoke = assembler.handle("java/lang/invoke/ConstantBootstraps", "invoke");
    let qualified = assembler.dynamic(invoke, &[factory, colour, red], "Ljava/lang/Enum$EnumDesc;");
    let (seven, bootstrap) = (assembler.entry(3, &[0, 0, 0, 7]), assembler.handle(class, bootstrap));
    let site = assembler.dynamic(bootstrap, &[colour, red, seven, qualified], "(Ljava/lang/Object;I)I") as u8;
    let bytes = assembler.finish(65, 0, &[0x01, 0x03, 0xba, 0, site, 0, 0, 0x85, 0xad], &[]);
    ops(summary(&bytes).unwrap().body(0).unwrap()).remove(2)
}

#[test]
fn pattern_switches_keep_their_labels() {
    let red = CaseLabel::EnumConstant(Name::new("RED"));
    for (bootstrap, string) in
        [("typeSwitch", CaseLabel::Constant(Constant::string("RED"))), ("enumSwitch", red.clone())]
    {
        let labels = [CaseLabel::Type(Name::new("Colour")), string, CaseLabel::Constant(Int(7)), red.clone()].into();
        let expected = Op::MatchCase { to: 0, value: 0, restart: 1, labels };
        assert_eq!(call_site("java/lang/runtime/SwitchBootstraps", bootstrap), expected);
    }
    assert_eq!(call_site("other/Bootstraps", "typeSwitch"), Op::Unknown { to: Some(0), uses: [0, 1].into() });
}

#[test]
fn code_that_makes_no_sense_has_no_body() {
    let (underflow, falls_off, grows_in_a_loop, jumps_out) = ([0xad], [0x09], [0x03, 0xa7, 0xff, 0xff], [0xa7, 0, 9]);
    for code in [&underflow[..], &falls_off, &grows_in_a_loop, &jumps_out] {
        assert_eq!(summary(&Assembler::new().finish(49, 0, code, &[])).unwrap().body(0), None);
    }
}

#[test]
fn a_call_lacks_no_argument_though_its_descriptor_is_malformed() {
    let mut assembler = Assembler::new();
    let method = assembler.method("T", "f", "(IV)J") as u8;
    let bytes = assembler.finish(49, 0, &[0x03, 0xb8, 0, method, 0xad], &[]);
    assert_eq!(summary(&bytes).unwrap().body(0), None);
}

#[test]
fn a_long_text_is_not_copied_without_end() {
    let mut assembler = Assembler::new();
    let text = assembler.string(&"x".repeat(60_000));
    let concat = assembler.handle("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants");
    let site = assembler.dynamic(concat, &[text], "()Ljava/lang/String;") as u8;
    let repeated = |code: &[u8]| {
        let bytes = assembler.clone().finish(55, 0, &[code.repeat(10_000), vec![0x09, 0xad]].concat(), &[]);
        summary(&bytes).unwrap().body(0).map(ops)
    };
    assert!(repeated(&[0xba, 0, site, 0, 0, 0x57]).is_none());
    let Op::Const { value: Constant::String(shared), .. } = &repeated(&[0x12, text as u8, 0x57]).unwrap()[0] else {
        panic!()
    };
    assert_eq!(std::sync::Arc::strong_count(shared), 10_000);
}
