//! Class files with code that no `javac` at hand writes.

/// Builds the class `T` with one method, `public static long run()`.
#[derive(Clone)]
pub struct Assembler {
    pool: Vec<u8>,
    count: u16,
    bootstraps: Vec<Vec<u8>>,
}

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn block(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

impl Assembler {
    pub fn new() -> Assembler {
        Assembler { pool: Vec::new(), count: 0, bootstraps: Vec::new() }
    }

    pub fn entry(&mut self, tag: u8, contents: &[u8]) -> u16 {
        self.pool.push(tag);
        self.pool.extend(contents);
        self.count += 1;
        self.count
    }

    fn text(&mut self, text: &str) -> u16 {
        self.entry(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    fn texts(&mut self, tag: u8, texts: &[&str]) -> u16 {
        let indices: Vec<_> = texts.iter().map(|text| self.text(text)).collect();
        self.entry(tag, &words(&indices))
    }

    pub fn class(&mut self, name: &str) -> u16 {
        self.texts(7, &[name])
    }

    pub fn string(&mut self, text: &str) -> u16 {
        self.texts(8, &[text])
    }

    pub fn method(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let parts = [self.class(class), self.texts(12, &[name, descriptor])];
        self.entry(10, &words(&parts))
    }

    /// A handle of a static method.
    pub fn handle(&mut self, class: &str, name: &str) -> u16 {
        let [high, low] = self.method(class, name, "()V").to_be_bytes();
        self.entry(15, &[6, high, low])
    }

    /// A call site if the descriptor is a method's, and else a dynamic constant.
    pub fn dynamic(&mut self, bootstrap: u16, arguments: &[u16], descriptor: &str) -> u16 {
        let parts = [self.bootstraps.len() as u16, self.texts(12, &["site", descriptor])];
        self.bootstraps.push(words(&[&[bootstrap, arguments.len() as u16], arguments].concat()));
        self.entry(if descriptor.starts_with('(') { 18 } else { 17 }, &words(&parts))
    }

    pub fn finish(mut self, major: u16, max_locals: u16, code: &[u8], handlers: &[[u16; 4]]) -> Vec<u8> {
        let header = [0x21, self.class("T"), self.class("java/lang/Object"), 0, 0];
        let method = [1, 0x9, self.text("run"), self.text("()J"), 1, self.text("Code")];
        let table = words(&[&[handlers.len() as u16], handlers.as_flattened(), &[0]].concat());
        let code = block(&[words(&[8, max_locals]), block(code), table].concat());
        let attributes = [1, self.text("BootstrapMethods")];
        let bootstraps = block(&[words(&[self.bootstraps.len() as u16]), self.bootstraps.concat()].concat());
        let start = words(&[0xcafe, 0xbabe, 0, major, self.count + 1]);
        [start, self.pool, words(&header), words(&method), code, words(&attributes), bootstraps].concat()
    }
}

/// A `finally` as old compilers wrote it. Its subroutine calls another, and local 1 differs from caller to caller.
pub fn subroutines(major: u16) -> Vec<u8> {
    #[rustfmt::skip]
    let code = [
        0x04, 0x3b,             //  0: iconst_1, istore_0
        0xa8, 0, 22,            //  2: jsr 24
        0x84, 0, 1,             //  5: iinc 0, 1
        0x0b, 0x44,             //  8: fconst_0, fstore_1
        0xa8, 0, 14,            // 10: jsr 24
        0x23, 0x57,             // 13: fload_1, pop
        0x1a, 0x85, 0xad,       // 15: iload_0, i2l, lreturn
        0x4c, 0xa8, 0, 5,       // 18: astore_1, jsr 24
        0x2b, 0xbf,             // 22: aload_1, athrow
        0x4d, 0xa8, 0, 5,       // 24: astore_2, jsr 30
        0xa9, 2,                // 28: ret 2
        0x4e, 0x1a, 0x06, 0x68, // 30: astore_3, iload_0, iconst_3, imul
        0x3b, 0xa9, 3,          // 34: istore_0, ret 3
    ];
    Assembler::new().finish(major, 4, &code, &[[5, 10, 18, 0]])
}
