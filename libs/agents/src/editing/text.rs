/// A file's text as it is edited: without a byte order mark, and ending in a newline. Both are
/// put back as they were when it is written.
#[derive(Clone)]
pub struct FileText {
    pub body: String,
    /// How its first line ends, and so how new lines do.
    pub newline: &'static str,
    has_mark: bool,
    is_unterminated: bool,
}

const BYTE_ORDER_MARK: &str = "\u{feff}";

impl FileText {
    pub fn new(content: &str) -> Self {
        let body = content.strip_prefix(BYTE_ORDER_MARK).unwrap_or(content);
        let is_crlf = body.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        let newline = if is_crlf { "\r\n" } else { "\n" };
        let is_unterminated = !body.is_empty() && !body.ends_with('\n');
        Self {
            has_mark: body.len() < content.len(),
            body: [body, if is_unterminated { newline } else { "" }].concat(),
            newline,
            is_unterminated,
        }
    }

    pub fn content(&self) -> String {
        let body = self.body.strip_suffix(self.newline).filter(|_| self.is_unterminated);
        [if self.has_mark { BYTE_ORDER_MARK } else { "" }, body.unwrap_or(&self.body)].concat()
    }

    /// Adds lines at the end, after a blank one.
    pub fn append_paragraph(&mut self, lines: &str) {
        let gap = if self.body.is_empty() { "" } else { "\n" };
        self.body += &[gap, lines].concat().replace('\n', self.newline);
    }

    /// Where the paragraph at `start` begins, counting the blank line before it.
    pub fn paragraph_start(&self, start: usize) -> usize {
        let before = &self.body[..start];
        let rest = before.strip_suffix("\r\n").or(before.strip_suffix('\n'));
        rest.filter(|rest| rest.ends_with('\n')).map_or(start, str::len)
    }

    pub fn line_start(&self, position: usize) -> usize {
        self.body[..position].rfind('\n').map_or(0, |end| end + 1)
    }

    /// Just past the newline.
    pub fn line_end(&self, position: usize) -> usize {
        self.body[position..].find('\n').map_or(self.body.len(), |end| position + end + 1)
    }
}
