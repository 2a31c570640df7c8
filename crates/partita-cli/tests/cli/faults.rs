//! Damaged input, limits, and outputs that cannot be written.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{Folder, blob, noise, table};

fn leftovers(folder: &Folder) -> usize {
    let names = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with('.')).count()
}

#[test]
fn outputs_are_checked_before_the_work() {
    let folder = Folder::new();
    let before = folder.read("customers.csv");
    folder.fails("kmeans customers.csv -k 2 -o ./customers.csv", 2, &["also an input"]);
    folder.fails("kmeans customers.csv -k 2 --report customers.csv", 2, &["also an input"]);
    folder.fails("kmeans customers.csv -k 2 -o o.csv --save-model o.csv", 2, &["two outputs"]);
    folder.fails("kmeans customers.csv -k 2 -o nowhere/o.csv", 2, &["folder does not exist"]);
    folder.fails("kmeans customers.csv -k 2 -o o.docx", 2, &[".xlsx"]);
    assert_eq!((folder.read("customers.csv"), leftovers(&folder)), (before, 0));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_files_whole() {
    let folder = Folder::with_table(table("x,y", 20_000, blob));
    for name in ["o.csv", "o.xlsx", "o.parquet", "o.npy"] {
        folder.write(name, "old");
        folder.write("m.json", "old");
        let script =
            format!("ulimit -f 40; exec \"$0\" kmeans t.csv -k 2 --save-model m.json -o {name}");
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_partita")])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert_eq!(
            (folder.read(name), folder.read("m.json"), leftovers(&folder)),
            ("old".into(), "old".into(), 0)
        );
    }
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_permissions_and_its_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    folder.write("private.csv", "old");
    fs::set_permissions(folder.path("private.csv"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("private.csv", folder.path("link.csv")).unwrap();
    folder.ok("kmeans customers.csv -k 2 -o link.csv");
    assert_eq!(folder.column("private.csv", "cluster").len(), 600);
    assert_eq!(
        fs::metadata(folder.path("private.csv")).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_removes_what_was_staged() {
    let folder = Folder::with_table(table("x,y", 20_000, blob));
    // Nobody reads the table from the pipe, so the run waits with its model staged.
    let mut command = folder.command("kmeans t.csv -k 2 --save-model m.json -o -");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    assert_eq!(leftovers(&folder), 1);
    // SAFETY: the process is this test's own child, and has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!((leftovers(&folder), folder.path("m.json").exists()), (0, false));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with_table(table("x,y", 20_000, blob));
    let mut command = folder.command("kmeans t.csv -k 2 -o - --quiet --save-model m.json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert!(folder.path("m.json").exists());
}

#[test]
fn input_past_a_limit_is_refused() {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(&b"1,2\n".repeat(1 << 20)).unwrap();
    let huge_array = "{'descr': '<f8', 'fortran_order': False, 'shape': (4000000000000, 9), }\n";
    for (content, phrase) in [
        (packer.finish().unwrap().repeat(100), "unpacks to more than 256 MiB"),
        (vec![b'1'; 21 << 20], "line longer"),
        ("1,".repeat(100_001).into_bytes(), "the limit is 100,000"),
        (
            [b"\x93NUMPY\x01\x00", &[huge_array.len() as u8, 0][..], huge_array.as_bytes()]
                .concat(),
            "the limit is 100,000,000",
        ),
    ] {
        Folder::with_table(content).fails("kmeans t.csv -k 1", 2, &[phrase]);
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let folder = Folder::new();
    for name in ["o.csv.gz", "o.xlsx", "o.parquet", "o.npy"] {
        folder.ok(&format!("kmeans customers.csv -k 2 -o {name}"));
        let bytes = folder.bytes(name);
        for length in [5, 60, bytes.len() / 2, bytes.len() - 3] {
            folder.write(name, &bytes[..length]);
            folder.fails(&format!("kmeans {name} -k 2"), 2, &[name, "damaged"]);
        }
    }
}

#[test]
fn changed_bytes_give_a_result_or_an_error_but_no_crash() {
    let folder = Folder::new();
    for name in ["o.csv", "o.parquet", "o.npy", "o.xlsx"] {
        folder.ok(&format!("kmeans new_customers.csv -k 2 -o {name} --save-model o.json"));
    }
    for name in ["o.csv", "o.parquet", "o.npy", "o.xlsx", "o.json"] {
        let original = folder.bytes(name);
        for trial in 0..40 {
            let mut bytes = original.clone();
            let at = (noise(trial) * bytes.len() as f64) as usize;
            bytes[at] = [0, 0xff, b'"', b'\n', b',', b'9', 0x7f][trial % 7];
            folder.write(name, bytes);
            let arguments = if name == "o.json" {
                "assign o.json new_customers.csv".into()
            } else {
                format!("kmeans {name} -k 2")
            };
            let output = folder.run(&format!("{arguments} -o out.tsv"));
            assert!(
                matches!(output.status.code(), Some(0 | 2)),
                "{name}, trial {trial}: {output:?}"
            );
        }
    }
}

#[test]
fn a_parquet_file_whose_row_counts_disagree_is_refused() {
    let folder = Folder::new();
    folder.ok("kmeans new_customers.csv -k 2 -o t.parquet");
    let mut bytes = folder.bytes("t.parquet");
    // The footer's last 64-bit field that holds 40 is the row group's count.
    let at = bytes.windows(2).rposition(|field| field == [0x16, 40 * 2]).unwrap();
    bytes[at + 1] = 41 * 2;
    folder.write("t.parquet", bytes);
    folder.fails("kmeans t.parquet -k 2 -o o.parquet", 2, &["damaged"]);
}
