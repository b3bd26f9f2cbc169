//! Ten times the recipes: nine copies of each, as if for nine other tools, which come near every request that it does.

use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

const TOOLS: [&str; 9] = ["zorba", "quillo", "vandro", "melkor", "jubix", "tralla", "wombix", "fennik", "oskari"];

/// Writes the copies into the recipe folder of a user.
pub fn write(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("index/recipes").read_dir()? {
        let entry = entry?;
        for tool in TOOLS {
            let mut file: Table = std::fs::read_to_string(entry.path())?.parse()?;
            file.remove("family");
            for recipe in file.get_mut("recipe").and_then(Value::as_array_mut).into_iter().flatten() {
                recipe["id"] = format!("{tool}.{}", recipe["id"].as_str().context("no id")?).into();
                for phrasing in recipe["say"].as_array_mut().context("no phrasings")? {
                    *phrasing = format!("{tool} {}", phrasing.as_str().context("no text")?).into();
                }
            }
            std::fs::write(folder.join(format!("{tool}-{}", entry.file_name().display())), file.to_string())?;
        }
    }
    Ok(())
}
