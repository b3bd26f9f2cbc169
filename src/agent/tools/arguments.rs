//! The tools' parameters, and a call's arguments checked against them. An error tells the model how to do better.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::agent::conversation::Function;
use crate::text::built_in;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    #[serde(default)]
    pub basic: bool,
    pub description: String,
    parameters: Vec<Parameter>,
}

/// Its name, with `?` if it is optional; its JSON type; its description.
#[derive(Deserialize)]
struct Parameter(String, String, String);

#[derive(Deserialize)]
struct Table {
    tool: Vec<Tool>,
}

pub static TOOLS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| built_in::<Table>(include_str!("../../../index/agent/tools.toml")).tool);

impl Parameter {
    fn name(&self) -> &str {
        self.0.trim_end_matches('?')
    }

    fn is_required(&self) -> bool {
        !self.0.ends_with('?')
    }

    /// `value` in this parameter's type. Small models write 5 as "5", and "5" as 5.
    fn read(&self, value: Value) -> Option<Value> {
        let value = match value {
            Value::Number(number) if self.1 == "string" => number.to_string().into(),
            Value::String(text) if self.1 != "string" => serde_json::from_str(&text).ok()?,
            other => other,
        };
        let kinds = [
            ("string", value.is_string()),
            ("integer", value.is_u64()),
            ("boolean", value.is_boolean()),
            ("array", value.is_array()),
        ];
        kinds.contains(&(&self.1, true)).then_some(value)
    }
}

impl Tool {
    pub fn schema(&self) -> Value {
        let property = |parameter: &Parameter| {
            let Parameter(_, kind, description) = parameter;
            let mut property = json!({"type": kind});
            if kind == "array" {
                property["items"] = json!({"type": "string"});
            }
            if !description.is_empty() {
                property["description"] = json!(description);
            }
            (parameter.name().to_owned(), property)
        };
        let required: Vec<&str> = self.parameters.iter().filter(|it| it.is_required()).map(Parameter::name).collect();
        json!({"type": "object", "properties": self.parameters.iter().map(property).collect::<Map<_, _>>(), "required": required})
    }

    fn usage(&self) -> String {
        let parameters: Vec<String> = self.parameters.iter().map(|it| format!("{}: {}", it.0, it.1)).collect();
        format!("{}({})", self.name, parameters.join(", "))
    }
}

pub fn arguments(call: &Function) -> Result<Map<String, Value>> {
    let text = Some(call.arguments.trim()).filter(|text| !matches!(*text, "" | "null")).unwrap_or("{}");
    serde_json::from_str(text).context("the arguments are not a valid JSON object")
}

/// What a call is about, for its line of progress.
pub fn subject(call: &Function) -> String {
    let first = TOOLS.iter().find(|tool| tool.name == call.name).map(|tool| tool.parameters.first());
    let Some(first) = first else { return call.arguments.clone() };
    first.and_then(|first| Some(arguments(call).ok()?.get(first.name())?.as_str()?.to_owned())).unwrap_or_default()
}

pub struct Arguments(Map<String, Value>);

impl Arguments {
    /// Any that the tool `name` does not know is passed over.
    pub fn checked(name: &str, mut given: Map<String, Value>) -> Result<Self> {
        let names = || TOOLS.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ");
        let tool = TOOLS
            .iter()
            .find(|tool| tool.name == name)
            .with_context(|| format!("there is no tool {name}, only {}", names()))?;
        let mut checked = Map::new();
        for parameter in &tool.parameters {
            let name = parameter.name();
            let fault = |fault: &str| anyhow!("the argument {name} {fault}: {}", tool.usage());
            match given.remove(name).filter(|value| !value.is_null() && (parameter.is_required() || value != "")) {
                Some(value) => {
                    checked.insert(name.to_owned(), parameter.read(value).ok_or_else(|| fault("has the wrong type"))?)
                }
                None if parameter.is_required() => return Err(fault("is missing")),
                None => None,
            };
        }
        Ok(Self(checked))
    }

    pub fn optional(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn text(&self, name: &str) -> &str {
        self.optional(name).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.0.get(name)?.as_u64()?.try_into().ok()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| value == true)
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = String> {
        let items = self.0.get(name).and_then(Value::as_array).into_iter().flatten();
        items.map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned))
    }
}
