//! Saved models, and `partita assign`.

use serde_json::{Value, json};

use crate::support::Folder;

#[test]
fn a_model_gives_its_own_rows_their_clusters() {
    let folder = Folder::new();
    for fit in [
        "cluster shapes.csv",
        "kmeans stores.csv -k 4 --columns latitude,longitude",
        "kmeans customers.csv -k 4 --columns income,age,city",
    ] {
        folder.ok(&format!("{fit} -o fit.csv --save-model m.json"));
        folder.ok("assign m.json fit.csv -o o.csv");
        assert_eq!(folder.column("o.csv", "cluster_2"), folder.column("o.csv", "cluster"), "{fit}");
    }
}

#[test]
fn new_rows_get_the_models_scaling_and_medians_and_may_have_bounds() {
    let folder =
        Folder::with_table("Basket Value,visits_per_year,income,AGE\n14,62,19000,23\n96,48,,41\n");
    folder.ok("kmeans customers.csv --sizes student=120,family=225,professional=141,retired=114 --save-model m.json");
    folder.ok("assign m.json t.csv --missing median -o o.csv");
    assert_eq!(folder.column("o.csv", "cluster"), ["student", "family"]);
    assert_eq!(
        folder.json("assign m.json new_customers.csv --balanced")["sizes"],
        json!([10, 10, 10, 10])
    );
    folder.fails("assign m.json new_customers.csv --max-size 5", 3, &["40"]);
    folder.fails("assign m.json stores.csv", 2, &["\"age\""]);
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let folder = Folder::new();
    folder.ok("kmeans customers.csv -k 2 --save-model m.json");
    let text = folder.read("m.json");
    let edited = |edit: fn(&mut Value)| {
        let mut model = serde_json::from_str(&text).unwrap();
        edit(&mut model);
        format!("{model:#}")
    };
    folder.write("spaced.json", edited(|_| {}));
    folder.ok("assign spaced.json new_customers.csv");
    let without_a_name = edited(|model| {
        model["crc32"] = Value::Null;
        model["model"]["cluster_names"] = json!(["0"]);
    });
    for (content, phrase) in [
        (edited(|model| *model = json!({"format": "partita-model", "version": 2})), "newer"),
        (edited(|model| model["model"]["columns"][0]["centre"] = json!(1.0)), "checksum"),
        (without_a_name, "do not fit"),
        (text[..text.len() / 2].into(), "damaged"),
        (folder.read("customers.csv"), "damaged"),
    ] {
        folder.write("bad.json", content);
        folder.fails("assign bad.json new_customers.csv", 2, &["bad.json", phrase]);
    }
}

#[test]
fn a_lost_percent_sign_is_refused_but_a_fraction_is_not() {
    let folder = Folder::with_table("r\n10%\n12%\n80%\n85%\n");
    folder.ok("kmeans t.csv -k 2 --save-model m.json -o fitted.csv");
    folder.write("new.csv", "r\n10\n80\n");
    folder.fails("assign m.json new.csv", 2, &["lacks a % sign"]);
    folder.write("new.csv", "r\n0.1\n0.12\n0.8\n0.85\n");
    folder.ok("assign m.json new.csv -o o.csv");
    assert_eq!(folder.column("o.csv", "cluster"), folder.column("fitted.csv", "cluster"));
}
