//! Incremental changes do to a document what they do to a plain list of characters.
#![no_main]

#[path = "../../../server/clinit/src/lsp/document.rs"]
#[expect(dead_code, reason = "the server's own module")]
mod document;

use document::Document;
use libfuzzer_sys::fuzz_target;
use tower_lsp_server::ls_types::{Position, Range};

/// Line breaks of LSP and of Unicode alone, and characters of each length.
const LETTERS: [char; 8] = ['\n', '\r', 'a', ' ', 'é', '\u{2028}', '😀', '\u{c}'];

type Place = (u8, u8);

/// A range, a text, how often it is repeated, and a range that has to move with the text.
type Change = (Option<[Place; 2]>, Vec<u8>, u8, [Place; 2]);

fuzz_target!(|changes: Vec<Change>| {
    let mut document = Document::new("file:///A.java".parse().unwrap(), None, "");
    let mut model: Vec<char> = Vec::new();
    for (range, letters, times, marked) in changes.into_iter().take(16) {
        let letters = letters.iter().take(16).map(|&letter| LETTERS[usize::from(letter) % LETTERS.len()]);
        let text = letters.collect::<String>().repeat(times.into());
        let [start, end] = range.map_or([0, model.len()], |range| indices(&model, range));
        let marked = indices(&model, marked);
        let [from, to] = marked.map(|index| position_of(&model, index));

        let shift = document.edit(range.map(|[start, end]| Range::new(position(start), position(end))), &text);
        model.splice(start..end, text.chars());
        assert_eq!(document.text(), String::from_iter(&model));

        let after = |index: usize| index + text.chars().count() - (end - start);
        let moved = if marked[1] <= start { Some(marked) } else { (end <= marked[0]).then(|| marked.map(after)) };
        let moved = moved.map(|[from, to]| Range::new(position_of(&model, from), position_of(&model, to)));
        let shifted = shift.apply(Range::new(from, to));
        // An edit that joins a CR and an LF changes the lines beside it too.
        if ![start, after(end)].iter().any(|&index| splits_a_break(&model, index)) {
            assert_eq!(shifted, moved);
        }

        let index = index_of(&model, from);
        let offset = String::from_iter(&model[..index]).len() as u32;
        assert_eq!((document.offset(from), document.position(offset)), (offset, position_of(&model, index)));
    }
});

fn position((line, column): Place) -> Position {
    let widened = |number: u8| if number == u8::MAX { u32::MAX } else { number.into() };
    Position::new(widened(line), widened(column))
}

fn indices(text: &[char], range: [Place; 2]) -> [usize; 2] {
    let [start, end] = range.map(|place| index_of(text, position(place)));
    [start.min(end), start.max(end)]
}

fn splits_a_break(text: &[char], index: usize) -> bool {
    index > 0 && text[index - 1..].starts_with(&['\r', '\n'])
}

/// Each index at which a position can stand, with that position.
fn places(text: &[char]) -> impl Iterator<Item = (usize, Position)> {
    let indices = (0..=text.len()).filter(|&index| !splits_a_break(text, index));
    indices.scan(Position::new(0, 0), |next, index| {
        let here = *next;
        match text.get(index) {
            Some('\r' | '\n') => *next = Position::new(here.line + 1, 0),
            letter => next.character += letter.map_or(0, |letter| letter.len_utf16() as u32),
        }
        Some((index, here))
    })
}

fn index_of(text: &[char], wanted: Position) -> usize {
    places(text).take_while(|&(_, position)| position <= wanted).last().unwrap().0
}

fn position_of(text: &[char], wanted: usize) -> Position {
    places(text).take_while(|&(index, _)| index <= wanted).last().unwrap().1
}
