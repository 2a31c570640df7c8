//! `compare` and `generate`.

use crate::support::{Folder, assert_holds, blob, table};

fn blobs() -> Folder {
    Folder::with_table(table("x,y,kind", 40, |row| {
        format!("{},{}", blob(row), ["a", "b"][row % 2])
    }))
}

#[test]
fn every_pair_has_a_value_for_each_run_and_measure() {
    let json = blobs().json("compare t.csv --truth kind --runs 2");
    let methods = json["files"][0]["methods"].as_array().unwrap();
    let names: Vec<_> = methods.iter().map(|method| method["criteria"].as_str().unwrap()).collect();
    assert_eq!(names, ["mock", "dh", "bmm1", "bmm2", "bmm2-mean"]);
    for method in methods {
        assert_eq!(method["front_size"]["runs"].as_array().unwrap().len(), 2);
        assert_eq!(method["best"].as_object().unwrap().len(), 7);
    }
    assert_eq!(methods[0]["best_ari"]["median"], 1.0);
    assert_eq!(methods[1]["at_true_k"]["n_clusters"], 2);
    assert_eq!(json["columns"], serde_json::json!(["x", "y"]));
}

#[test]
fn the_table_and_the_report_cover_every_file() {
    let folder = blobs();
    folder.write("u.csv", folder.read("t.csv"));
    let text = folder.ok("compare t.csv u.csv --truth kind --runs 1 --criteria dh --report r.html");
    assert_holds(&text, &["from t.csv", "from u.csv", "front size", "ARI", "split (max)"]);
    assert_holds(&folder.read("r.html"), &["t.csv: best ARI", "u.csv: best partition"]);
    assert!(!folder.ok("compare t.csv --runs 1 --criteria dh").contains("ARI"));
}

#[test]
fn faults_are_found_before_any_run() {
    let folder = blobs();
    folder.fails("compare t.csv shapes.csv --truth kind", 2, &["shapes.csv", "kind"]);
    folder.fails("compare t.csv --runs 0", 2, &["runs", "not 0"]);
    folder.fails("compare t.csv --report t.csv", 2, &["also an input"]);
}

#[test]
fn generated_data_follows_the_seed() {
    let folder = Folder::new();
    folder.ok("generate elongated -k 12 --dimensions 3 -o g.csv");
    assert!(folder.read("g.csv").starts_with("x1,x2,x3,label\n"));
    assert_eq!(folder.json("score g.csv --labels label")["n_clusters"], 12);
    assert_eq!(folder.ok("generate elongated -k 12 --dimensions 3"), folder.read("g.csv"));
    assert_ne!(folder.ok("generate elongated -k 12 --dimensions 3 --seed 1"), folder.read("g.csv"));
    folder.fails("generate gaussian -k 0", 2, &["clusters", "not 0"]);
}
