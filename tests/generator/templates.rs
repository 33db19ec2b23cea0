//! The Java that programs are made of. A `$` and a letter stand for a random part:
//!
//! | | |
//! | --- | --- |
//! | `$i $l $d $b $c $s` | an expression of exactly the type `int`, `long`, `double`, `boolean`, `char`, `String` |
//! | `$I $A $L $M $T $N` | a non-null `Integer`, `int[2]`, mutable `List`, `Map`, `AtomicInteger`, `Node` |
//! | `$n` | a small number |
//! | `$x $y` | fresh names, the same throughout the template |
//! | `$f` | an `int` in a lambda or class, which sees `$x` as an `int` |
//! | `$v` | like `$f`, in an implementation of `Node.value` |
//! | `$S $B` | a statement; one that sees `$x` as an `int` |
//! | `$C $Q $F` | a class's name; a binary name; a functional interface |
//! | `$e $E $k` | an enum, the same throughout the template; a value of it; the name of a constant |
//! | `$w` | a variable of type `int` that can be assigned |

use super::plan::Type;

/// Expressions without parts, and compile-time constants where the type allows.
pub fn leaves(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Int => &["$n", "$n", "$n", "(-$n)", "0x7fffffff", "1_000"],
        Type::Long => &["$nL", "(1L << 40)", "Long.MIN_VALUE"],
        Type::Double => &["$n.5", "0.1", "(double) 0.3f"],
        Type::Boolean => &["true", "false"],
        Type::Char => &["'a'", "'Z'", r"'\u00e9'"],
        Type::String => &[r#""s$n""#, r#""""#, r#"" a,B ""#],
        Type::Boxed => &["Integer.valueOf($n)"],
        Type::Array => &["(new int[2])"],
        Type::List => &["new ArrayList<Integer>()"],
        Type::Map => &["new HashMap<String, Integer>()"],
        Type::Atomic => &["new AtomicInteger()"],
        Type::Node => &["((Node) Math::abs)"],
    }
}

/// Expressions that are constant if their parts are.
pub fn operators(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Int => &[
            "($i + $i)",
            "($i - $i)",
            "($i * $i)",
            "($i / ($i | 1))",
            "($i % 7)",
            "($i ^ ~$i)",
            "($i << $i)",
            "($i >>> $n)",
            "($b ? $i : $i)",
            "((int) $l)",
            "((int) $d)",
            "((byte) $i + $c)",
        ],
        Type::Long => &["($l + $i)", "($l * $l)", "($l >> $i)", "((long) $i)", "($b ? $l : $i)"],
        Type::Double => &["($d + $i)", "($d * 0.5)", "($l / 4.0)", "($d - (float) $i)"],
        Type::Boolean => {
            &["($i < $i)", "($i % 2 == 0)", "($l >= $i)", "($d > $n)", "($b && $b)", "($b || !$b)", "($b ^ $b)"]
        }
        Type::Char => &["((char) ('a' + ($i & 15)))", "($b ? $c : 'q')"],
        Type::String => &["($s + $i)", "($s + $s)", "($i + $c + $s + $b)", "($s + $c + $l)", "($b ? $s : $s)"],
        _ => &[],
    }
}

/// Expressions that are never constant.
pub fn computations(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Int => INT,
        Type::Long => &["Math.max($l, $i)", "new AtomicLong($l).addAndGet($i)", "LongStream.of($l, $i).sum()"],
        Type::Double => &["Math.abs($d)", "$I.doubleValue()"],
        Type::Boolean => &[
            "$s.isEmpty()",
            "$s.equals($s)",
            r#"$s.startsWith("s")"#,
            "$L.contains($i)",
            "$M.containsKey($s)",
            "((Object) $N instanceof $C)",
            "((Object) $I instanceof Integer $x && $x > $n)",
            "($E == $e.$k)",
            "EnumSet.of($E, $e.$k).contains($E)",
            "Objects.equals($I, $i)",
            "$T.compareAndSet(0, $i)",
            "Stream.of($i, $i).anyMatch($x -> $f > $n)",
            "Optional.of($i).filter($x -> $f > $n).isPresent()",
        ],
        Type::Char => &["($s + 'x').charAt(0)", "Character.toUpperCase($c)"],
        Type::String => &[
            "String.valueOf($i)",
            "Integer.toHexString($i)",
            "$s.trim()",
            "$s.toUpperCase(Locale.ROOT)",
            "($s + $n).substring(1)",
            "$s.replace('s', $c)",
            "new StringBuilder($s).append($i).append($c).toString()",
            r#"String.join("-", $s, $s)"#,
            r#"("" + $L)"#,
            "$E.name()",
            "($s + $E)",
            "$C.class.getSimpleName()",
            "Support.same($s)",
            "new Support.Box<>($i).map($x -> \"b\" + $f).get()",
            r#"Stream.of($i, $i).map(String::valueOf).collect(Collectors.joining(","))"#,
        ],
        Type::Boxed => &["((Integer) $i)", "Support.<Integer>same($i)", "Optional.of($I).orElse($i)"],
        Type::Array => &["(new int[] {$i, $i})", "$A.clone()", "Arrays.copyOf($A, 2)"],
        Type::List => &[
            "new ArrayList<Integer>(List.of($i, $i))",
            "new LinkedList<Integer>(Arrays.asList($i, $I))",
            "new ArrayList<Integer>(Stream.of($i, $i, $n).filter($x -> $f % 2 == 0).sorted().toList())",
        ],
        Type::Map => &["new HashMap<String, Integer>(Map.of($s, $i))", "new TreeMap<String, Integer>($M)"],
        Type::Atomic => &["new AtomicInteger($i)"],
        Type::Node => &[
            "((Node) $E)",
            "((Node) ($F) $x -> $v)",
            "((Node) new $F() { public int value(int $x) { return $v; } })",
            "((Node) $N::value)",
        ],
    }
}

const INT: &[&str] = &[
    "Support.next()",
    "Support.next()",
    "Support.mark($i)",
    "Support.mark($i)",
    "($w++)",
    "($w += $i)",
    "Math.min($i, $i)",
    "Integer.parseInt(\"$n\")",
    "($I + $n)",
    "$s.length()",
    "$s.hashCode()",
    "$s.indexOf($c)",
    "$A[$i & 1]",
    "(new $C[$n]).length",
    "$L.size()",
    "$L.stream().mapToInt(Integer::intValue).sum()",
    "((int) $M.getOrDefault($s, $i))",
    "$T.incrementAndGet()",
    "$T.getAndAdd($i)",
    "$E.ordinal()",
    "$e.values().length",
    "$e.valueOf(\"$k\").weight",
    "EnumSet.allOf($e.class).size()",
    "EnumSet.noneOf($e.class).size()",
    "(switch ($E) { case RED -> $i; case BLUE -> $i; default -> $i; })",
    "(switch ($s) { case \"\", \"s1\" -> $i; default -> { int $x = $i; yield $x; } })",
    "((IntUnaryOperator) $x -> $f).applyAsInt($i)",
    "((Function<Integer, Supplier<Integer>>) $x -> () -> $f).apply($i).get().intValue()",
    "((IntFunction<Support.Box<Integer>>) Support.Box::new).apply($i).get().intValue()",
    "Optional.of($i).map($x -> $f).orElseGet(Support::next).intValue()",
    "Optional.<Integer>empty().map($x -> $f).orElseGet(Support::next).intValue()",
    "IntStream.range(0, 3).map($x -> $f).sum()",
    "Stream.of($i, $i).map($x -> $f).findFirst().get().intValue()",
    "List.of($i, $i).stream().reduce(0, Integer::sum).intValue()",
    "new HashMap<Integer, Integer>().computeIfAbsent($i, $x -> $f).intValue()",
    "new Object() { final int $x = Support.next(); int get() { return $f; } }.get()",
    "new Support.Box<>($s).new View().get().length()",
];

/// Expressions of type `int` that call something of rank [`super::plan::VIRTUAL`].
pub const DISPATCHES: &[&str] = &[
    "$N.value($i)",
    "$N.value($i)",
    "$N.value($i)",
    "$N.value($i)",
    "$N.value($i)",
    "$E.value($i)",
    "Support.pick($i)",
    "Support.pick($c)",
    "Support.pick($l)",
    "Support.pick($I)",
    "Support.pick($s)",
    "Support.pick(Support.same($i))",
    "Support.pick(new Support.Box<>($s).get())",
    "Support.pick($i, $i)",
    "Support.pick()",
];

/// The overloads of `Support.pick` that a program may have besides `pick(Object)` and one of [`VARARGS`].
pub const OVERLOADS: &[&str] = &[
    "int a",
    "long a",
    "double a",
    "char a",
    "Integer a",
    "Number a",
    "String a",
    "CharSequence a",
    "int a, long b",
    "Integer a, Integer b",
];

pub const VARARGS: &[&str] = &["int... a", "long... a", "Integer... a", "Object... a"];

pub const SIMPLE_STATEMENTS: &[&str] = &[
    "Support.mark($i);",
    "Support.mark($i);",
    "Support.log += $i;",
    "$w = $i;",
    "$w *= $d;",
    "--$w;",
    "$A[$i & 1] += $i;",
    "$L.add($i);",
    "$M.put($s, $i);",
    "$M.merge($s, $i, Integer::sum);",
    "$T.set($i);",
    "assert $b : $s;",
    "{ var $x = new EnumMap<$e, Integer>($e.class); $x.put($E, $i); Support.mark($x.getOrDefault($e.$k, $n)); }",
    "{ int $x = $i; class L$x { int get() { return $f; } } Support.mark(new L$x().get()); }",
    "{ record L$x(int $x) { static int first = Support.next(); } Support.mark(new L$x($i).$x() + L$x.first); }",
    "List.of($i, $i).forEach($x -> Support.mark($f));",
    "try { Class.forName(\"$Q\"); } catch (ClassNotFoundException $x) { Support.mark(-1); }",
    "try { Class.forName(\"$Q\", $b, Support.class.getClassLoader()); } catch (ClassNotFoundException $x) { }",
];

pub const COMPOUND_STATEMENTS: &[&str] = &[
    "if ($b) { $S }",
    "if ($b) { $S } else if ($b) { $S } else { $S }",
    "for (int $y = 0; $y < 3; $y++) { int $x = $y; if ($b) continue; $B }",
    "for (int $x : $A) { $B if ($b) break; }",
    "for (var $x : List.of($i, $i)) { $B }",
    "{ int $y = 2; do { $S } while (--$y > 0 && $b); }",
    "switch ($E) { case GREEN: $S case RED: $S break; default: $S }",
    "switch ($i & 3) { case 0, 1 -> { $S } case 2 -> { $S } default -> { } }",
    "try { $S } catch (ExceptionInInitializerError $x) { Support.mark(-2); } catch (NoClassDefFoundError $x) { $S }",
    "try { if ($b) throw new IllegalStateException(); $S } catch (RuntimeException $x) { $S } finally { $S }",
    "try (Support.Resource $x = new Support.Resource()) { $S }",
    "synchronized ($C.class) { $S }",
];

pub const FAILURES: &[&str] = &[
    "if ($b) throw new IllegalStateException();",
    "if ($b) throw new AssertionError();",
    "Support.mark($n / ($i & 1));",
    "Support.mark($A[$i & 3]);",
];

/// The members of `Support` that every program has.
pub const SUPPORT: &str = "\
static int count;
static int trace;
static String log = \"\";
static int next() { return ++count; }
static int mark(int value) { trace = trace * 31 + value; return value; }
static <T> T same(T value) { return value; }
static final class Box<T> {
private final T content;
Box(T content) { this.content = content; }
T get() { return content; }
<R> Box<R> map(Function<? super T, ? extends R> step) { return new Box<>(step.apply(content)); }
class View { T get() { return content; } }
}
static final class Resource implements AutoCloseable {
public void close() { mark(next()); }
}";
