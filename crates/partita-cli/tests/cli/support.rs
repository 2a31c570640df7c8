//! A scratch folder to run the command in, and tables to give it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A folder that holds a copy of the example tables.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        for name in ["customers.csv", "new_customers.csv", "shapes.csv", "stores.csv"] {
            let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
            fs::copy(examples.join(name), folder.path(name)).unwrap();
        }
        folder
    }

    /// The same, with `t.csv` holding this.
    pub fn with_table(content: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write("t.csv", content);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// A column of a comma-separated file without quotes.
    pub fn column(&self, file: &str, name: &str) -> Vec<String> {
        let text = self.read(file);
        let mut rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let at = rows.next().unwrap().iter().position(|heading| *heading == name).expect(name);
        rows.map(|row| row[at].to_owned()).collect()
    }

    /// `arguments` are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_partita"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The standard output of a run that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json"))).unwrap()
    }

    /// Checks that a run ends with this status and a message that holds these phrases.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, phrases: &[&str]) {
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{arguments}: {message}");
        assert_holds(&message, phrases);
    }
}

#[track_caller]
pub fn assert_holds(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}

/// A header and `count` rows, each made from its number.
pub fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..count).map(row)).map(|line| line + "\n").collect()
}

/// A number from 0 to 1 that looks random.
pub fn noise(seed: usize) -> f64 {
    (((seed as f64 + 1.0) * 12.9898).sin() * 43_758.545).fract().abs()
}

/// Two cells that put row `row` in one of two far-apart blobs, by its parity.
pub fn blob(row: usize) -> String {
    let centre = (row % 2 * 20) as f64;
    format!("{:.4},{:.4}", centre + noise(2 * row), centre + noise(2 * row + 1))
}
