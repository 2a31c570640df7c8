//! Sizes, links, pins and loads, as flags and files.

use serde_json::json;

use crate::support::{Folder, assert_holds, blob, table};

fn eight_rows() -> Folder {
    Folder::with_table(table("id,x,y,pin", 8, |row| {
        format!("R{row},{},{}", blob(row), if row == 0 { "1" } else { "" })
    }))
}

#[test]
fn the_summary_shows_each_bound_beside_its_value() {
    let folder = Folder::new();
    let summary = folder.ok("kmeans stores.csv -k 6 --min-size 15% --load hours --max-load 170 --together chain --pinned depot -o o.csv");
    assert_holds(
        &summary,
        &["at least 36", "at most 170", "15 sets of rows kept together", "3 pinned rows"],
    );
    let pins = folder.column("o.csv", "depot").into_iter().zip(folder.column("o.csv", "cluster"));
    assert!(pins.into_iter().all(|(depot, cluster)| depot.is_empty() || depot == cluster));
}

#[test]
fn impossible_constraints_are_status_3_and_write_nothing() {
    let folder = Folder::new();
    folder.fails("kmeans customers.csv -k 5 --max-size 100 -o o.csv", 3, &["500", "600"]);
    assert!(!folder.path("o.csv").exists());
}

#[test]
fn link_files_hold_ids_with_or_without_a_header() {
    let folder = eight_rows();
    folder.write("must.csv", "first;second\nR0;R1\n");
    folder.write("cannot.csv", "R0,R2\n");
    folder.ok("kmeans t.csv -k 2 --id id --must-link must.csv --cannot-link cannot.csv --pinned pin -o o.csv");
    assert_eq!(folder.column("o.csv", "cluster")[..3], ["1", "1", "0"]);
}

#[test]
fn messages_name_rows_by_their_ids() {
    let folder = eight_rows();
    folder.write("must.csv", "R0,R1\nR1,R2\n");
    folder.write("cannot.csv", "R0,R2\n");
    folder.fails(
        "kmeans t.csv -k 2 --ignore pin --id id --must-link must.csv --cannot-link cannot.csv",
        3,
        &["\"R0\"", "\"R1\"", "\"R2\""],
    );
    folder.write("must.csv", "R88,R99\n");
    folder.fails(
        "kmeans t.csv -k 2 --ignore pin --id id --must-link must.csv",
        2,
        &["must.csv", "\"R88\""],
    );
}

#[test]
fn several_loads_are_told_apart_by_name() {
    let folder = Folder::with_table(table("x,y,hours,kg", 8, |row| {
        format!("{},{},1", blob(row), row % 2 * 2 + 1)
    }));
    let json =
        folder.json("kmeans t.csv --load hours --load kg --max-load hours=8,8 --min-load kg=4");
    assert_eq!(json["columns"], json!(["x", "y"]));
    assert_eq!(
        json["constraints"]["loads"][0]["clusters"][1],
        json!({"min": null, "value": 8.0, "max": 8.0})
    );
    folder.fails("kmeans t.csv -k 2 --load hours --load kg --max-load 8", 2, &["COLUMN=VALUE"]);
}

#[test]
fn sizes_may_name_their_clusters_or_imply_their_number() {
    let folder = Folder::new();
    let json = folder.json("kmeans customers.csv --sizes small=100,large=500");
    assert_eq!(
        (&json["cluster_names"], &json["sizes"]),
        (&json!(["small", "large"]), &json!([100, 500]))
    );
    assert_eq!(
        folder.json("kmeans customers.csv --group-size 250")["sizes"],
        json!([200, 200, 200])
    );
}

#[test]
fn a_step_of_the_tradeoff_never_overrides_size_flags() {
    let folder = Folder::with_table("a\n1.0\n1.1\n1.2\n1.3\n1.4\n9.0\n");
    folder.fails("kmeans t.csv -k 2 --max-size 3 --tradeoff --solution 0", 2, &["size flags"]);
    folder.ok("kmeans t.csv --sizes 2,4 --tradeoff --report r.html");
    assert!(folder.read("r.html").contains("partita kmeans t.csv --tradeoff -k 2 --solution 0"));
}

#[test]
fn a_misspelt_first_link_is_not_taken_for_a_header() {
    let folder = Folder::with_table("id,a\nS1,1.5\nS2,2.5\nS3,8.5\nS4,9.5\n");
    let command = "kmeans t.csv -k 2 --id id --must-link l.csv";
    folder.write("l.csv", "s1,s4\nS2,S3\n");
    folder.fails(command, 2, &["no row has the id"]);
    folder.write("l.csv", "from,to\n");
    folder.fails(command, 2, &["holds no links"]);
}
