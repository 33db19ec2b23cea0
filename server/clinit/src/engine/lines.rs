//! From byte offsets to lines and columns.

/// Where each line starts. A line ends at LF, CR or CRLF (JLS 3.4).
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Lines {
        Lines(std::iter::once(0).chain(project::line_ends(text).map(|end| end + 1)).collect())
    }

    /// Both from 1, and the column in characters.
    pub fn line_and_column(&self, text: &str, offset: usize) -> (u32, u32) {
        let line = self.0.partition_point(|&start| start <= offset);
        let start = self.0[line - 1];
        (line as u32, text.get(start..offset).unwrap_or(&text[start..]).chars().count() as u32 + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::Lines;

    #[test]
    fn counts_every_kind_of_line_end_once() {
        let text = "a\r\nb\rc\né x";
        assert_eq!(Lines::of(text).line_and_column(text, text.len() - 1), (4, 3));
    }
}
