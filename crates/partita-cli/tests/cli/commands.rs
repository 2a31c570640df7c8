//! What each command prints and writes.

use serde_json::json;

use crate::support::{Folder, assert_holds, blob, table};

#[test]
fn cluster_reports_its_front_and_writes_any_member() {
    let folder = Folder::new();
    let json = folder.json("cluster customers.csv --alternatives 2 --seed 3 -o o.csv");
    assert_eq!(
        (&json["n_rows"], &json["seed"], &json["n_clusters"]),
        (&json!(600), &json!(3), &json["front"][0]["n_clusters"])
    );
    assert!(json["front"][0]["objectives"]["connectivity"].is_number());
    assert!(
        folder.json("score o.csv --labels cluster --truth segment")["ari"].as_f64().unwrap() > 0.9
    );
    folder.ok("cluster customers.csv --solution 2 --seed 3 --threads 7 -o second.csv");
    assert_eq!(folder.column("second.csv", "cluster"), folder.column("o.csv", "cluster_alt2"));
    folder.fails("cluster customers.csv --solution 5000", 2, &["--solution 5000"]);
}

#[test]
fn degenerate_tables_get_one_cluster_or_a_clear_error() {
    for content in ["a,b\n1.5,2.5\n", "a,b\n1,2\n1,2\n1,2\n1,2\n"] {
        let folder = Folder::with_table(content);
        assert_eq!(folder.json("cluster t.csv --report r.html")["n_clusters"], 1);
        folder.fails("cluster t.csv -k 9", 2, &["9"]);
        folder.fails("kmeans t.csv -k 9", 2, &["9"]);
    }
}

#[test]
fn an_existing_cluster_column_is_kept() {
    let folder = Folder::with_table(table("x,y,Cluster", 10, |row| format!("{},7", blob(row))));
    assert_holds(&folder.ok("kmeans t.csv -k 2 -o o.csv"), &["the new one is \"cluster_2\""]);
    assert_eq!(folder.column("o.csv", "Cluster"), ["7"; 10]);
}

#[test]
fn score_gives_the_criteria_with_null_where_undefined() {
    let folder = Folder::with_table("x,g,one,t\n0,a,a,p\n1,a,a,p\n10,b,a,p\n12,b,a,q\n");
    let json = folder.json("score t.csv --labels g --truth t --neighbors 1");
    let found = ["diameter", "split", "sse", "connectivity", "accuracy"]
        .map(|name| json[name].as_f64().unwrap());
    assert_eq!(found, [2.0, 9.0, 2.5, 0.0, 0.75]);
    assert!(folder.json("score t.csv --labels one")["split"].is_null());
}

#[test]
fn resize_keeps_the_names_with_or_without_measurements() {
    let folder = Folder::with_table("team,x\nnorth,0\nnorth,1\nnorth,6\nsouth,9\n");
    assert_eq!(folder.json("resize t.csv --labels team --sizes 2,2 -o o.csv")["moved"], 1);
    assert_eq!(folder.column("o.csv", "cluster"), ["north", "north", "south", "south"]);
    assert_eq!(
        folder.json("resize t.csv --labels team --ignore x --sizes 1,3 --report r.html")["moved"],
        0
    );
    assert_eq!(folder.json("resize t.csv --labels team --sizes south=3,north=1")["moved"], 2);
    folder.fails(
        "resize t.csv --labels team --sizes east=3,north=1",
        2,
        &["\"east\"", "north, south"],
    );
}

#[test]
fn the_tradeoff_runs_from_free_to_equal_sizes() {
    let folder = Folder::new();
    let json = folder.json("kmeans customers.csv -k 4 --tradeoff --report r.html");
    let steps = json["tradeoff"].as_array().unwrap();
    assert!(steps.is_sorted_by_key(|step| step["inertia"].as_f64()));
    assert_eq!(json["inertia"], steps[0]["inertia"]);
    let last = folder
        .json(&format!("kmeans customers.csv -k 4 --tradeoff --solution {}", steps.len() - 1));
    assert_eq!(last["sizes"], json!([150, 150, 150, 150]));
}

#[test]
fn help_shows_examples_and_bad_usage_is_status_2() {
    let folder = Folder::new();
    for command in ["", "cluster", "kmeans", "resize", "assign", "score"] {
        assert_holds(
            &folder.ok(&format!("{command} --help")),
            &["Examples:", &format!("partita {command}")],
        );
    }
    folder.fails("kmeans customers.csv", 2, &["-k"]);
    folder.fails("kmeans customers.csv -k 2 --threads 0", 2, &["threads"]);
    folder.fails("cluster customers.csv --criteria best", 2, &["mock"]);
    folder.fails("cluster nowhere.csv", 2, &["nowhere.csv"]);
    assert_eq!(folder.ok("kmeans customers.csv -k 2 --quiet"), "");
}
