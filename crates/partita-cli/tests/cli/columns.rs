//! Which columns are used, and their missing values, scaling and metric.

use serde_json::json;

use crate::support::{Folder, assert_holds, blob, noise, table};

#[test]
fn ids_postcodes_and_counters_are_passed_over_and_come_out_unchanged() {
    let text = table("n,ref,postcode,signed,label,x,y", 40, |row| {
        let (counter, serial) = (row * 7 % 40 + 1, 44_000 + row * 9 % 31);
        format!(
            "{counter},{:05},{},{serial},{},{}",
            123 + row * 37,
            10_115 + row * 2_000,
            row % 3,
            blob(row)
        )
    });
    let folder = Folder::with_table(&text);
    let summary = folder.ok("kmeans t.csv -k 2 -o o.csv");
    assert_holds(
        &summary,
        &[
            "Columns used: x, y.",
            "n (a row counter)",
            "postcode (postcodes)",
            "signed (dates)",
            "label (labels)",
        ],
    );
    let written = folder.read("o.csv");
    assert!(written.lines().map(|line| line.rsplit_once(',').unwrap().0).eq(text.lines()));
}

#[test]
fn measurements_with_names_like_ids_are_kept() {
    let header = "price_index,amount paid,number_of_children,class_size,phone_calls,time";
    let folder = Folder::with_table(table(header, 30, |row| {
        format!("{0},{1},{2},{2},{2},{0}", row * 3, row * 5, row % 4)
    }));
    assert_eq!(folder.json("kmeans t.csv -k 2")["passed_over"], json!([]));
}

#[test]
fn a_distance_matrix_is_pointed_out() {
    let distances = |row: usize| {
        [0.0, 1.5, 4.0, 9.5]
            .map(|at: f64| (at - [0.0, 1.5, 4.0, 9.5][row]).abs().to_string())
            .join(",")
    };
    let folder = Folder::with_table(table("a,b,c,d", 4, distances));
    folder.fails("kmeans t.csv -k 2 --quiet", 0, &["looks like a distance matrix"]);
}

#[test]
fn columns_in_different_units_are_standardised_and_coordinates_are_not() {
    let folder = Folder::with_table(table("x,y", 30, |row| {
        format!("{},{}", 900.0 * noise(row), noise(row + 40))
    }));
    assert_eq!(folder.json("kmeans t.csv -k 2")["scale"], "none");
    assert_eq!(folder.json("kmeans t.csv -k 2 --scale robust")["scale"], "robust");
    let json = folder.json("kmeans customers.csv -k 1");
    assert_eq!(json["scale"], "standard");
    assert!((json["inertia"].as_f64().unwrap() - 600.0 * 4.0).abs() < 1e-6);
}

#[test]
fn names_match_whatever_their_case_and_spacing() {
    let folder = Folder::with_table(table(" Net Income ,\"Size, m\",z", 6, |row| {
        format!("{},{row}.5", blob(row))
    }));
    assert_eq!(
        folder.json("kmeans t.csv -k 2 --columns 'net_income,size, m'")["columns"],
        json!(["Net Income", "Size, m"])
    );
    folder.fails("kmeans t.csv -k 2 --ignore hight", 2, &["\"hight\"", "Net Income"]);
}

#[test]
fn a_named_text_column_becomes_categories() {
    let folder = Folder::new();
    assert_holds(
        &folder.ok("kmeans customers.csv -k 4 --columns city"),
        &["as 4 categories", "city = Boston (100%)"],
    );
}

#[test]
fn a_missing_value_is_an_error_a_skipped_row_or_the_median() {
    let folder = Folder::with_table("id,a,b\nA,1,1\nB,,2\nC,2,3\nD,9,4\n");
    folder.fails(
        "kmeans t.csv -k 1",
        2,
        &["row 2 (line 3)", "\"a\"", "--missing skip", "--missing median"],
    );
    assert_eq!(folder.json("kmeans t.csv -k 1 --missing skip -o o.csv")["n_rows"], 3);
    assert_eq!(folder.column("o.csv", "cluster"), ["0", "", "0", "0"]);
    assert_eq!(folder.json("kmeans t.csv -k 1 --missing median")["centres"], json!([[3.5, 2.5]]));
}

#[test]
fn latitude_and_longitude_pick_geo_which_crosses_the_date_line() {
    let folder = Folder::with_table("Lon,Lat\n179.9,0\n-179.9,0\n170,0\n170.2,0\n");
    assert_holds(&folder.ok("kmeans t.csv -k 2 -o o.csv"), &["Metric: geo", "180.000"]);
    let diameter = folder.json("score o.csv --labels cluster")["diameter"].as_f64().unwrap();
    assert!((diameter - 22.239).abs() < 0.01, "{diameter}");
    Folder::with_table("lat,lon\n1,2\n95,3\n").fails("kmeans t.csv -k 1", 2, &["row 2", "95"]);
}

#[test]
fn huge_and_tiny_values_give_the_same_groups() {
    let labels = |exponent: &str, scale: &str| {
        let folder = Folder::with_table(table("a,b", 40, |row| {
            blob(row).replace(',', &format!("{exponent},")) + exponent
        }));
        folder.ok(&format!("kmeans t.csv --sizes 20,20 --scale {scale} -o o.csv --report r.html"));
        let labels = folder.column("o.csv", "cluster");
        labels.iter().map(|label| *label == labels[0]).collect::<Vec<_>>()
    };
    for scale in ["none", "standard", "robust"] {
        for exponent in ["e300", "e-300"] {
            assert_eq!(labels(exponent, scale), labels("", "none"), "{exponent} {scale}");
        }
    }
}

#[test]
fn amounts_with_names_like_dates_and_postcodes_are_kept() {
    let header = "start_salary,amount_due,steps_per_day,zip_population,NO";
    let folder = Folder::with_table(table(header, 30, |row| {
        format!("{0},{0},{0},{0},{1}", 20_000 + row * 731, row % 7)
    }));
    assert_eq!(folder.json("kmeans t.csv -k 2")["passed_over"], json!([]));
}

#[test]
fn hemisphere_letters_are_refused_by_name() {
    for text in [
        "lat,lon\n40.7N,74.0W\n34.0N,118.2W\n",
        "lat,lon\n33.1,70.9W\n33.9,71.2W\n",
        "Lat,Long\n60.1 N,24.9 E\n33.9 S,151.2 E\n40.7 N,74.0 W\n",
    ] {
        Folder::with_table(text).fails("kmeans t.csv -k 2", 2, &["hemisphere"]);
    }
}

#[test]
fn years_in_either_order_and_quantities_name_columns() {
    for names in [["2024", "2023", "2022"], ["100m", "200m", "400m"], ["25%", "50%", "75%"]] {
        let folder = Folder::with_table(table(&format!("who,{}", names.join(",")), 8, |row| {
            format!("p{row},{},{},{}", row * row, 3 * row, 50 - 2 * row)
        }));
        assert_eq!(folder.json("kmeans t.csv -k 2")["columns"], json!(names));
    }
}

#[test]
fn a_last_row_that_is_only_called_average_is_kept() {
    let rows = |text: &str| Folder::with_table(text).ok("kmeans t.csv -k 2 -o -").lines().count();
    assert_eq!(rows("grade,year,spend\nGood,2024,100\nPoor,2024,900\nAverage,2024,75\n"), 4);
    assert_eq!(rows("grade,spend\nGood,10\nAverage,20\nPoor,30\nAverage,20\n"), 5);
    assert_eq!(rows("grade,year,spend\nGood,2024,100\nPoor,2024,900\nAverage,2024,500\n"), 3);
}
