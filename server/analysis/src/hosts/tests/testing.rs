//! JUnit, TestNG and Mockito.

use super::Sample;
use crate::hosts::{junit4, junit5, mockito, testng};

#[test]
fn junit_5_runs_tests_with_their_extensions_and_engines() {
    let own = "abstract class Base { @BeforeEach void prepare() {} @Test void inherited() {} }
        @Mocked class Check extends Base { @Test void own() {} @Test @Disabled void off() {} void helper() {} }
        @Disabled class Off { @Test void never() {} }";
    let library = "@ExtendWith(Mocks.class) public @interface Mocked {}
        public class Mocks implements BeforeEachCallback { public void beforeEach() {} }
        class Engine { void discover() {} void execute() {} }";
    let sample =
        Sample::new(own, library).with_file("META-INF/services/org.junit.platform.engine.TestEngine", "lib.Engine");
    let tests = ["Check", "Check.inherited", "Check.own", "Check.prepare"];
    let around = ["Engine", "Engine.discover", "Engine.execute", "Mocks", "Mocks.beforeEach"];
    assert_eq!(sample.uses(&junit5::HOST), [&tests[..], &around].concat());
    assert_eq!(sample.triggers("Check"), ["Mocks", "Extension"]);
    assert!(sample.starts("Check") && !sample.starts("Base") && !sample.starts("Off"));
}

#[test]
fn junit_4_chooses_a_runner() {
    let own = "@RunWith(Special.class) class Check { @org.junit.Test public void one() {} @org.junit.Test @Ignore public void two() {} }
        class Old extends TestCase { public void testIt() {} public void helper() {} }";
    let library = "org.junit: public @interface Test {}
        org.junit: public @interface Ignore {}
        org.junit.runner: public class JUnitCore {}
        org.junit.runner: public @interface RunWith {}
        junit.framework: public class TestCase {}
        public class Special { public void run() {} }";
    let sample = Sample::new(own, library);
    assert_eq!(sample.uses(&junit4::HOST), ["Check", "Check.one", "Old", "Old.testIt", "Special", "Special.run"]);
    assert_eq!(sample.triggers("Check"), ["Special", "JUnitCore"]);
}

#[test]
fn testng_takes_the_public_methods_of_a_test_class() {
    let own = "@org.testng.annotations.Test @Listeners(Watcher.class) class Check { public void one() {} void helper() {} @org.testng.annotations.Test(enabled = false) public void off() {} }";
    let library = "org.testng: public class TestNG { public void run() {} }
        org.testng: public interface ITestListener { void onStart(); }
        org.testng.annotations: public @interface Test {}
        org.testng.annotations: public @interface Listeners {}
        public class Watcher implements ITestListener { public void onStart() {} }";
    let uses = Sample::new(own, library).uses(&testng::HOST);
    assert_eq!(uses, ["Check", "Check.one", "TestNG.run", "Watcher", "Watcher.onStart"]);
}

#[test]
fn mockito_makes_its_default_plugins_unless_a_file_chooses() {
    let library = r#"org.mockito.plugins: public interface MockMaker {}
        org.mockito.internal.configuration.plugins: class DefaultMockitoPlugins { static void put(String key, String value) {} static { put(MockMaker.class.getName(), "org.mockito.internal.Subclass"); put("mock-maker-inline", "org.mockito.internal.Inline"); } }"#;
    let choose = |text| Sample::new("", library).with_file("mockito-extensions/org.mockito.plugins.MockMaker", text);
    assert_eq!(Sample::new("", library).uses(&mockito::HOST), ["Subclass"]);
    assert_eq!(choose("mock-maker-inline\n").uses(&mockito::HOST), ["Inline"]);
    assert_eq!(choose("# ours\nlib.Maker").uses(&mockito::HOST), ["Maker"]);
}
