//! PIC code against SDCC's recorded figures.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::lab::{Lab, geometric_mean, table};

#[derive(Deserialize)]
struct Recorded {
    name: String,
    device: String,
    words: f64,
    ram: f64,
    cycles: f64,
}

pub fn measure(lab: &Lab, folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else {
        println!("\nSkipped: PIC code, since no --pic-baseline was given.");
        return Ok(());
    };
    let reader =
        csv::ReaderBuilder::new().delimiter(b'\t').from_path(folder.join("baseline.tsv"))?;
    let recorded: Vec<Recorded> = reader.into_deserialize().collect::<Result<_, _>>()?;
    for Recorded { name, .. } in &recorded {
        lab.write(
            &format!("cases/{name}.usc"),
            std::fs::read(folder.join(format!("{name}.usc")))?,
        )?;
    }
    lab.run(
        "uscheck bless --corpus cases && uscheck run --corpus cases --suite pic --json costs.json",
    )?;
    let results: serde_json::Value =
        serde_json::from_slice(&std::fs::read(lab.path("costs.json"))?)?;
    let list =
        |value: &serde_json::Value| value.as_array().cloned().unwrap_or_default().into_iter();

    table("PIC code at `-OO`, as a share of SDCC's", "Device | Words | RAM | Cycles | Most cycles");
    for device in ["16f1788", "16f887"] {
        let mut shares = [(); 3].map(|()| Vec::new());
        for theirs in recorded.iter().filter(|row| row.device == device) {
            let case =
                list(&results["results"]).find(|result| result["case"] == theirs.name.as_str());
            let ours = list(&case.unwrap_or_default()["costs"])
                .find(|cost| cost["build"] == format!("pic{device} -OO"));
            let ours =
                ours.with_context(|| format!("{} did not run on the {device}", theirs.name))?;
            for (shares, (key, theirs)) in shares.iter_mut().zip([
                ("words", theirs.words),
                ("ram", theirs.ram),
                ("cycles", theirs.cycles),
            ]) {
                shares.push(ours[key].as_f64().unwrap_or(f64::NAN) / theirs);
            }
        }
        let worst = shares[2].iter().copied().fold(0.0, f64::max);
        println!(
            "| {device} | {} | {worst:.2} |",
            shares.map(|shares| format!("{:.2}", geometric_mean(&shares))).join(" | ")
        );
    }
    Ok(())
}
