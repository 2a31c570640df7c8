//! The same table, as people save it, gives the same result or a message that names the cause.

use std::fs::File;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::{Folder, assert_holds, noise, table};

fn clean() -> String {
    table("town,größe,income", 30, |row| {
        let level = (row % 3) as f64;
        format!(
            "Köln {row},{:.2},{:.1}",
            level - 1.0 + noise(row) / 4.0,
            1200.0 + 900.0 * level + 90.0 * noise(row + 50)
        )
    })
}

/// The labels and the inertia, which changes with any misread value.
fn result(content: &[u8]) -> (Vec<u8>, Value) {
    let folder = Folder::with_table(content);
    let json = folder.json("kmeans t.csv -k 3 -o labels.npy");
    (folder.bytes("labels.npy"), json["inertia"].clone())
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn each_income(change: impl Fn(&str) -> String) -> String {
    each_line(&clean(), |line| match line.rsplit_once(',').unwrap() {
        (_, "income") => line.into(),
        (rest, income) => format!("{rest},{}", change(income)),
    })
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn european() -> String {
    clean().replace(',', ";").replace('.', ",")
}

#[test]
fn every_saved_form_gives_the_same_result() {
    let clean = clean();
    let (header, rows) = clean.split_once('\n').unwrap();
    let total: f64 =
        rows.lines().map(|row| row.rsplit(',').next().unwrap().parse::<f64>().unwrap()).sum();
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(clean.as_bytes()).unwrap();
    let texts = [
        ("decimal commas", european()),
        ("tabs", clean.replace(',', "\t")),
        ("spaces", clean.replace(' ', "_").replace(',', "   ")),
        ("byte-order mark", format!("\u{feff}{clean}")),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("quotes", each_line(&clean, |line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ("spaces after commas", clean.replace(',', ", ")),
        ("empty rows", clean.replace("\nKöln 1", "\n\n,,\nKöln 1")),
        ("title", format!("Survey, spring\nExported:,2024\n\n{clean}")),
        ("padded title", format!("Survey;;\n;;\n{}", european())),
        ("no header", rows.into()),
        ("numbered header", format!(",0,1\n{rows}")),
        ("years as names", format!("town,2023,2024\n{rows}")),
        ("trailing separators", clean.replace('\n', ",,\n")),
        ("sep line", format!("sep=;\n{}", european())),
        ("units row", format!("{header}\n,(m),EUR\n{rows}")),
        ("totals row", format!("{clean}Total,,{total}\n")),
        ("footnote", format!("{clean}\nSource: survey\n")),
        ("thousands", each_income(|income| format!("\"{},{}\"", &income[..1], &income[1..]))),
        ("currency", each_income(|income| format!("${income}"))),
        ("minus sign", clean.replace('-', "\u{2212}")),
    ];
    let encoded = [
        ("UTF-16", utf16(&clean.replace(',', "\t"))),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(&clean).0.into()),
        ("gzip", packer.finish().unwrap()),
    ];
    let expected = result(clean.as_bytes());
    for (name, content) in
        texts.map(|(name, text)| (name, text.into_bytes())).into_iter().chain(encoded)
    {
        println!("{name}");
        assert_eq!(result(&content), expected, "{name}");
    }
}

#[test]
fn each_output_format_reads_back_as_the_same_table() {
    let folder = Folder::with_table(european());
    for name in ["o.csv", "o.tsv", "o.csv.gz", "o.xlsx", "o.parquet"] {
        folder.ok(&format!("kmeans t.csv -k 3 -o {name}"));
        assert_eq!(result(&folder.bytes(name)), result(clean().as_bytes()), "{name}");
    }
}

#[test]
fn the_output_keeps_the_dialect_and_every_byte() {
    let text = "\"Größe\" ; note\r\n1,50;\" a;\"\"b\"\" \"\r\n1,60;=1+1\r\n9,0;\"two\nlines\"\r\n";
    let expected = "\"Größe\" ; note;cluster\r\n1,50;\" a;\"\"b\"\" \";0\r\n1,60;=1+1;0\r\n9,0;\"two\nlines\";1\r\n";
    let windows = |text: &str| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    for encode in [utf16, windows, |text: &str| format!("\u{feff}{text}").into_bytes()] {
        let folder = Folder::with_table(encode(text));
        folder.ok("kmeans t.csv --sizes 2,1 --columns GRÖßE -o o.csv");
        assert_eq!(folder.bytes("o.csv"), encode(expected));
    }
}

#[test]
fn composed_text_cannot_become_a_formula() {
    let folder = Folder::with_table("=name,x\n=1+1,-1.5\n@cmd,2.5\n-2,3.5\nplain,4.5\n");
    folder.ok("kmeans t.csv -k 1 -o o.xlsx");
    folder.ok("resize o.xlsx --labels =name --balanced --ignore cluster -o o.csv");
    assert_eq!(folder.column("o.csv", "'=name"), ["'=1+1", "'@cmd", "-2", "plain"]);
    assert_eq!(folder.column("o.csv", "cluster_2"), ["'=1+1", "'@cmd", "-2", "plain"]);
}

#[test]
fn a_pipe_takes_the_table_and_the_summary_goes_to_standard_error() {
    let folder = Folder::with_table(clean());
    let stdin = File::open(folder.path("t.csv")).unwrap();
    let output = folder.command("kmeans - -k 3 -o -").stdin(stdin).output().unwrap();
    folder.ok("kmeans t.csv -k 3 -o o.csv");
    assert_eq!(output.stdout, folder.bytes("o.csv"));
    assert_holds(&String::from_utf8_lossy(&output.stderr), &["30 rows from standard input"]);
}

#[test]
fn an_ambiguous_number_is_named_until_the_user_decides() {
    let folder = Folder::with_table("a;b\n1.200;1\n3.400;5\n");
    folder.fails("kmeans t.csv -k 1", 2, &["row 1 (line 2)", "\"1.200\"", "--decimal"]);
    assert_eq!(
        folder.json("kmeans t.csv -k 1 --decimal comma --scale none")["centres"],
        json!([[2300.0, 3.0]])
    );
}

#[test]
fn a_stray_cell_never_turns_a_measurement_into_text() {
    let with = |row: usize, stray: &'static str| {
        table("a,b", 3000, move |at| {
            format!(
                "{:.3},{}",
                noise(at),
                if at == row { stray.into() } else { format!("{:.3}", 1.0 + noise(at + 9)) }
            )
        })
    };
    for row in [0, 7, 2500] {
        let place = format!("row {} (line {}), column \"b\"", row + 1, row + 2);
        for (stray, phrase) in [
            ("n/a", "--missing skip"),
            ("12x", "not a number"),
            ("inf", "not finite"),
            ("\"1,5\"", "decimal point"),
            ("3 kg", "unit"),
        ] {
            Folder::with_table(with(row, stray)).fails("kmeans t.csv -k 2", 2, &[&place, phrase]);
        }
        assert_eq!(
            result(with(row, "\"1,234.5\"").as_bytes()),
            result(with(row, "1234.5").as_bytes())
        );
        Folder::with_table(with(row, "1,234.5")).fails(
            "kmeans t.csv -k 2",
            2,
            &[&format!("line {}", row + 2), "3 cells"],
        );
    }
}

#[test]
fn broken_text_is_refused_with_its_cause() {
    for (content, phrase) in [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5", "cut short"),
        ("a,b\n1,x\n2,\"y\n3,z\n4,\"w\"\n", "line 3"),
        ("{\"a\": 1}", "JSON"),
        ("name,age\nA,abc\nB,3\nC,4\nD,7\n", "\"abc\""),
        ("Rows,3\nname,age\nA,1\nB,3\nC,7\n", "--header-line"),
        ("a,b\nx,y\nz,w\n", "no column of measurements"),
    ] {
        Folder::with_table(content).fails("kmeans t.csv -k 1", 2, &[phrase]);
    }
}
