//! The text of repairs in the shapes that code really has. All results are compiled.
//!
//! In a case, `«»` marks the field, method or call that the repair is about, and `‹›` its second place.

use analysis::{Change, Place};
use clinit::engine::Workspace;
use clinit::ide::fixes::{apply, edits};
use model::{Name, Origin, Span};

use crate::support::Folder;

#[test]
fn repairs_keep_comments_and_layout_and_compile() {
    let cases: Vec<Vec<_>> = include_str!("repairs.txt")
        .split("\n=== ")
        .skip(1)
        .map(|case| {
            case.split_once('\n')
                .into_iter()
                .flat_map(|(title, rest)| [title].into_iter().chain(rest.split("---\n")))
                .collect()
        })
        .collect();
    let mut results = Vec::new();
    for (index, (case, ending)) in cases.iter().flat_map(|case| [(case, "\n"), (case, "\r\n")]).enumerate() {
        let [title, marked, expected] = case[..] else { panic!("{case:?} is not a title, a text and a result") };
        let complete = |text: &str| {
            format!("package p{index};\n{}\n", text.trim_end().replace("PACKAGE", &format!("p{index}")))
                .replace('\n', ending)
        };
        let result = repair(title.split(':').next().unwrap(), &complete(marked));
        assert_eq!(
            result,
            (expected.trim() != "no fix").then(|| complete(expected)),
            "{title}\n{}",
            result.as_deref().unwrap_or("")
        );
        results.extend(result.map(|text| (format!("p{index}/Case.java"), text)));
    }
    Folder::with(results).shell("javac -d classes */*.java");
}

fn repair(kind: &str, marked: &str) -> Option<String> {
    let unmarked = |text: &str| text.replace(['«', '»', '‹', '›'], "");
    let offset = |mark| marked.split_once(mark).map_or(0, |(before, _)| unmarked(before).len() as u32);
    let text = unmarked(marked);
    let folder = Folder::with([("Case.java", &text)]);
    let origin = Origin::Source(Name::new(folder.path().join("Case.java").to_str().unwrap()));
    let (place, second) =
        (Place::Code { origin, span: Span::new(offset('«'), offset('»')) }, Span::new(offset('‹'), offset('›')));
    let change = match kind {
        "move" => Change::MoveField { field: place, above: second },
        "drop" => Change::DropInitializer { field: place },
        "holder" => Change::MoveToHolder { field: place },
        "restore" => Change::RestoreInFinally { swap: place, restore: second },
        "check" => Change::CheckLoadedClass { method: place },
        _ => panic!("unknown repair {kind}"),
    };
    let options = project::Options { roots: vec![folder.path().to_owned()], ..Default::default() };
    let edits = edits(&Workspace::open(options).unwrap().snapshot(), &change)?;
    Some(apply(&edits, |_| Some(text.as_str().into())).unwrap().pop_first()?.1.to_string())
}
