use std::{fs, io::Write, process::Command};

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use tempfile::TempDir;

use super::*;
use crate::hooks::Step;

/// Gives each line's `say` after the first line's `name`.
#[derive(Default)]
struct Echo {
    header: Option<(u64, String)>,
}

impl LineReader for Echo {
    fn read(&mut self, line: &[u8], offset: u64, sink: EventSink<'_>) -> serde_json::Result<()> {
        let line: Value = serde_json::from_slice(line)?;
        if let Some(name) = line["name"].as_str() {
            self.header = Some((offset, name.to_owned()));
        }
        if let Some(said) = line["say"].as_str() {
            let name = self.header.as_ref().map_or("", |(_, name)| name);
            let step = Step { text: Some(format!("{name}{said}")), ..Step::default() };
            sink(SessionEvent { step, ..SessionEvent::default() });
        }
        Ok(())
    }

    fn needed(&self) -> Vec<u64> {
        self.header.iter().map(|(offset, _)| *offset).collect()
    }
}

struct Log {
    path: PathBuf,
    bookmark: Bookmark,
    _scratch: TempDir,
}

impl Log {
    fn of(bytes: impl AsRef<[u8]>) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("log.jsonl");
        fs::write(&path, bytes).unwrap();
        Self { path, bookmark: Bookmark::default(), _scratch: scratch }
    }

    fn append(&self, bytes: impl AsRef<[u8]>) {
        let mut file = fs::File::options().append(true).open(&self.path).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    fn try_read(&mut self) -> io::Result<(String, Reading)> {
        let mut said = Vec::new();
        let mut sink = |event: SessionEvent| said.extend(event.step.text);
        let reading = read_lines(&self.path, &mut self.bookmark, &mut Echo::default(), &mut sink)?;
        Ok((said.join(" "), reading))
    }

    fn read(&mut self) -> String {
        self.try_read().unwrap().0
    }
}

fn compressed(text: &str) -> Vec<u8> {
    compress_to_vec(text.as_bytes(), CompressionLevel::Fastest)
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let cases: [(&[u8], &str); 7] = [
        (b"\xef\xbb\xbf{\"say\":\"a\"}\r\n\r\n  \n{\"say\":\"b\"}\r\n", "a b"),
        (b"\0\0\0{\"say\":\"a\"}\n", "a"),
        (b"{\"say\":\"a\xffb\"}\n", "a\u{fffd}b"),
        (br#"{"say":"a\ud83d"}"#, "a\u{fffd}"),
        (br#"{"say":"\uDE00\ud83d\ud83d\ude00"}"#, "\u{fffd}\u{fffd}😀"),
        (br#"{"say":"\\ud83d \\\ud83d \ud7a3"}"#, "\\ud83d \\\u{fffd} 힣"),
        (b"", ""),
    ];
    for (bytes, said) in cases {
        assert_eq!(Log::of(bytes).try_read().unwrap(), (said.to_owned(), Reading::default()));
    }
}

#[test]
fn a_broken_or_giant_line_costs_only_itself_and_is_counted() {
    let mut log = Log::of("{\"say\":\"a\"}\n{\"say\":\n{\"say\":\"");
    log.append(vec![b'x'; LONGEST_LINE]);
    log.append("\"}\n{\"say\":\"b\"}\n");
    let (said, reading) = log.try_read().unwrap();
    assert_eq!((said.as_str(), reading.broken_lines), ("a b", 2));
    assert_eq!(log.try_read().unwrap(), (String::new(), Reading::default()));
}

#[test]
fn a_line_is_read_once_wherever_its_writer_pauses() {
    let text = "{\"name\":\"é\"}\r\n{\"say\":\"}\",\"more\":{}}\n{\"say\":\"b\"}\n".as_bytes();
    for pause in 0..text.len() {
        let mut log = Log::of(&text[..pause]);
        let (first, before) = log.try_read().unwrap();
        log.append(&text[pause..]);
        let (second, after) = log.try_read().unwrap();
        assert_eq!(format!("{first} {second}").trim(), "é} éb", "{pause}");
        assert_eq!([before, after], [Reading::default(), Reading::default()]);
    }
}

#[test]
fn a_file_that_shrank_or_was_replaced_is_read_from_its_start() {
    for (other, said) in
        [("{\"say\":\"b\"}\n", "b"), ("{\"say\":\"c\"}\n{\"say\":\"long\"}\n", "c long")]
    {
        let mut log = Log::of("{\"name\":\"x\",\"say\":\"a\"}\n");
        assert_eq!(log.read(), "xa");
        fs::write(&log.path, other).unwrap();
        let restarted = Reading { is_restarted: true, ..Reading::default() };
        assert_eq!(log.try_read().unwrap(), (said.to_owned(), restarted));
    }
}

#[test]
fn a_bookmark_outlasts_its_file_being_compressed() {
    let start = "{\"name\":\"x\"}\n{\"say\":\"a\"}\n";
    let mut log = Log::of(start);
    assert_eq!(log.read(), "xa");
    fs::remove_file(&log.path).unwrap();
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0..".to_vec();
    let frames = [compressed(start), skippable, compressed("{\"say\":\"b\"}\n")].concat();
    let packed = log.path.with_extension("jsonl.zst");
    fs::write(&packed, &frames).unwrap();
    assert_eq!(log.read(), "xb");

    log.path = packed;
    log.bookmark = Bookmark::default();
    fs::write(&log.path, &frames[..frames.len() - 9]).unwrap();
    assert!(log.try_read().unwrap_err().to_string().contains("not whole zstd"));
    fs::write(&log.path, &frames).unwrap();
    assert_eq!(log.read(), "xb", "what was given before the error is not given again");
}

#[test]
fn a_reading_stops_at_the_end_of_its_portion_and_always_gets_further() {
    let by_size = Portion { bytes: 1, until: None };
    for portion in [by_size, Portion { until: Some(Instant::now()), ..Portion::default() }] {
        let mut log = Log::of("{\"name\":\"x\",\"say\":\"a\"}\n{\"say\":\"b\"}\n");
        log.bookmark.portion = portion;
        for (said, has_more) in [("xa", true), ("xb", true), ("", false)] {
            let reading = Reading { has_more, ..Reading::default() };
            assert_eq!(log.try_read().unwrap(), (said.to_owned(), reading));
        }
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_or_a_folder_is_refused() {
    let mut log = Log::of("");
    fs::remove_file(&log.path).unwrap();
    assert_eq!(log.try_read().unwrap_err().kind(), io::ErrorKind::NotFound);
    assert!(Command::new("mkfifo").arg(&log.path).status().unwrap().success());
    assert_eq!(log.try_read().unwrap_err().to_string(), "it is not a plain file");
    log.path.pop();
    assert_eq!(log.try_read().unwrap_err().to_string(), "it is not a plain file");
}
