//! A class file as text in the manner of `javap -c -p`, for where there is no source to show.

use model::{Constant, Field, Flags, Method, Name, Origin, arithmetic, descriptor};

use crate::error::Result;
use crate::raw::{ClassFile, Code, Entry, Instruction, Pool};

const MNEMONICS: &str = "nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 \
    lconst_1 fconst_0 fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload \
    iload_0 iload_1 iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 \
    dload_2 dload_3 aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload istore \
    lstore fstore dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 \
    fstore_1 fstore_2 fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 iastore lastore \
    fastore dastore aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd \
    fadd dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl \
    lshl ishr lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b \
    i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge \
    if_icmpgt if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn \
    areturn return getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface \
    invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide \
    multianewarray ifnull ifnonnull goto_w jsr_w";

const MODIFIERS: [(Flags, &str); 6] = [
    (Flags::PUBLIC, "public "),
    (Flags::PROTECTED, "protected "),
    (Flags::PRIVATE, "private "),
    (Flags::ABSTRACT, "abstract "),
    (Flags::STATIC, "static "),
    (Flags::FINAL, "final "),
];
const FIELD_MODIFIERS: [(Flags, &str); 2] = [(Flags::TRANSIENT, "transient "), (Flags::VOLATILE, "volatile ")];
const METHOD_MODIFIERS: [(Flags, &str); 2] = [(Flags::SYNCHRONIZED, "synchronized "), (Flags::NATIVE, "native ")];

/// Rows are cut after this many characters, since every instruction can name the same huge constant.
const MAX_ROW_LENGTH: usize = 400;

/// Lists the class's members and code. A row `// line N` comes before the instructions of each source line.
pub fn listing(bytes: &[u8]) -> Result<String> {
    let file = &ClassFile::parse(bytes.into())?;
    let class = crate::read(bytes.into(), Origin::ClassFile(model::name!("")))?;
    let mut out = Listing { file, mnemonics: MNEMONICS.split(' ').collect(), text: String::new() };

    let source = file.attributes().named("SourceFile").and_then(|mut name| file.pool.text(name.u16().ok()?).ok());
    let source = source.map(|source| format!(", compiled from {source}")).unwrap_or_default();
    out.row(0, &format!("// Class file version {}.{}{source}", file.major, file.minor));
    let (flags, keyword, implements) = if class.is_interface() {
        (class.flags - Flags::ABSTRACT, "interface", "extends")
    } else {
        (class.flags, "class", "implements")
    };
    let superclass = class.superclass.filter(|superclass| *superclass != "java/lang/Object");
    let supertypes = clause("extends", superclass.as_slice()) + &clause(implements, &class.interfaces);
    out.row(0, &format!("{}{keyword} {}{supertypes} {{", modifiers(flags, &[]), class.name.binary()));
    for field in &class.fields {
        out.row(1, &field_heading(field));
    }
    for (member, method) in file.methods.iter().zip(&class.methods) {
        out.row(0, "");
        let code = file.code(member)?;
        out.row(1, &(method_heading(class.name, method) + if code.is_some() { " {" } else { ";" }));
        if let Some(code) = code {
            if let Err(error) = out.code(&code) {
                out.row(2, &format!("// {error}"));
            }
            out.row(1, "}");
        }
    }
    out.row(0, "}");
    Ok(out.text)
}

struct Listing<'a> {
    file: &'a ClassFile,
    mnemonics: Vec<&'static str>,
    text: String,
}

impl Listing<'_> {
    /// Escapes what would let a name or a string start a row of its own.
    fn row(&mut self, depth: usize, row: &str) {
        self.text.extend(std::iter::repeat_n("    ", depth));
        let mut characters = row.chars();
        for character in characters.by_ref().take(MAX_ROW_LENGTH) {
            if character.is_control() {
                self.text.extend(character.escape_default())
            } else {
                self.text.push(character)
            }
        }
        self.text.push_str(if characters.next().is_some() { "…\n" } else { "\n" });
    }

    fn code(&mut self, code: &Code) -> Result<()> {
        let (instructions, lines) = (code.decode()?, code.lines());
        let mut line = 0;
        for (&instruction, offsets) in instructions.list.iter().zip(instructions.offsets.windows(2)) {
            let (offset, bytes) = (offsets[0], &code.bytes[offsets[0] as usize..offsets[1] as usize]);
            if std::mem::replace(&mut line, lines.at(offset)) != line {
                self.row(2, &format!("// line {line}"));
            }
            let mnemonic = match self.mnemonics[usize::from(bytes[0])] {
                "wide" => self.mnemonics[usize::from(bytes[1])],
                mnemonic => mnemonic,
            };
            let operands = if bytes.len() > 1 { self.operands(instruction)? } else { String::new() };
            self.row(2, format!("{offset:5}: {mnemonic} {operands}").trim_end());
            if let Instruction::Switch(switch) = instruction {
                for (key, target) in switch.cases() {
                    self.row(5, &format!("case {key}: {target}"));
                }
                self.row(5, &format!("default: {}", switch.default));
            }
        }
        for handler in &code.handlers {
            let caught = self.file.pool.optional_class(handler.catches)?.map_or("any".into(), Name::binary);
            self.row(2, &format!("catch {caught} from {} to {} at {}", handler.start, handler.end, handler.target));
        }
        Ok(())
    }

    fn operands(&self, instruction: Instruction) -> Result<String> {
        use Instruction as I;

        let pool = &self.file.pool;
        Ok(match instruction {
            I::Int(value) => value.to_string(),
            I::Load(_, slot) | I::Store(_, slot) | I::Ret(slot) => slot.to_string(),
            I::Increment(slot, amount) => format!("{slot}, {amount}"),
            I::If { target, .. } | I::Goto(target) | I::Jsr(target) => target.to_string(),
            I::NewPrimitiveArray(array) => descriptor::display(&array[1..]),
            I::NewMultiArray { class, dimensions } => format!("{}, {dimensions}", entry(pool, class)?),
            _ => match instruction.pool_index() {
                Some(index) => entry(pool, index)? + &self.bootstrap(index)?,
                None => String::new(),
            },
        })
    }

    /// The bootstrap method of a dynamic entry, with its arguments.
    fn bootstrap(&self, index: u16) -> Result<String> {
        let pool = &self.file.pool;
        let (Entry::InvokeDynamic { bootstrap, .. } | Entry::Dynamic { bootstrap, .. }) = pool.get(index)? else {
            return Ok(String::new());
        };
        let bootstrap = self.file.bootstrap(bootstrap)?;
        let Entry::MethodHandle { member, .. } = pool.get(bootstrap.method)? else { return Ok(String::new()) };
        let (_, method) = pool.member(member)?;
        let mut text = format!(" by {}.{}", method.class.unqualified(), method.name);
        for argument in bootstrap.arguments {
            if text.len() <= MAX_ROW_LENGTH {
                text += &format!(", {}", entry(pool, argument)?);
            }
        }
        Ok(text)
    }
}

fn entry(pool: &Pool, index: u16) -> Result<String> {
    let member = |index| {
        let (_, member) = pool.member(index)?;
        Ok(format!("{}.{}", class_name(member.class), typed(&member.name, &member.descriptor)))
    };
    Ok(match pool.get(index)? {
        Entry::Class(name) => class_name(pool.name(name)?),
        Entry::Member { .. } => return member(index),
        Entry::MethodHandle { member: index, .. } => return member(index),
        Entry::MethodType(descriptor) => typed("", &pool.text(descriptor)?),
        Entry::Dynamic { .. } | Entry::InvokeDynamic { .. } => {
            pool.dynamic(index).map(|(name, descriptor)| typed(&name, &descriptor))?
        }
        _ => pool.constant(index).map_or_else(|| format!("#{index}"), |value| literal(&value, b'I')),
    })
}

fn class_name(class: Name) -> String {
    if class.starts_with('[') { descriptor::display(&class) } else { class.binary() }
}

/// `size: int` or `get(int): Object`.
fn typed(name: &str, descriptor: &str) -> String {
    let parameters = if descriptor.starts_with('(') { parameter_list(descriptor) } else { String::new() };
    let result = if parameters.is_empty() { descriptor } else { descriptor::result(descriptor) };
    format!("{name}{parameters}: {}", descriptor::display(result))
}

fn parameter_list(method: &str) -> String {
    format!("({})", descriptor::parameters(method).map(descriptor::display).collect::<Vec<_>>().join(", "))
}

fn literal(value: &Constant, descriptor: u8) -> String {
    let text = String::from_utf16_lossy(&arithmetic::to_text(value, descriptor));
    match value {
        Constant::String(_) => format!("{text:?}"),
        Constant::Int(_) if descriptor == b'C' => format!("'{}'", text.escape_debug()),
        Constant::Long(_) => text + "L",
        Constant::Float(_) => text + "f",
        _ => text,
    }
}

fn modifiers(flags: Flags, others: &[(Flags, &'static str)]) -> String {
    MODIFIERS.iter().chain(others).filter(|(flag, _)| flags.contains(*flag)).map(|(_, keyword)| *keyword).collect()
}

fn clause(keyword: &str, classes: &[Name]) -> String {
    let names: Vec<_> = classes.iter().take(MAX_ROW_LENGTH).map(|class| class.binary()).collect();
    if names.is_empty() { String::new() } else { format!(" {keyword} {}", names.join(", ")) }
}

fn field_heading(field: &Field) -> String {
    let letter = field.descriptor.bytes().next().unwrap_or_default();
    let value = field.constant.as_ref().map(|value| format!(" = {}", literal(value, letter))).unwrap_or_default();
    let modifiers = modifiers(field.flags, &FIELD_MODIFIERS);
    format!("{modifiers}{} {}{value};", descriptor::display(&field.descriptor), field.name)
}

fn method_heading(class: Name, method: &Method) -> String {
    let name = match method.name.as_str() {
        "<clinit>" => return "static".into(),
        "<init>" => class.unqualified().into(),
        name => format!("{} {name}", descriptor::display(descriptor::result(&method.descriptor))),
    };
    modifiers(method.flags, &METHOD_MODIFIERS) + &name + &parameter_list(&method.descriptor)
}
