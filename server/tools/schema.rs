//! Makes the schemas of tools, and holds arguments to them.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::error::{ToolError, reject};
use super::limits::MAX_NAME_BYTES;
use crate::model::ToolSpec;

/// The smallest schema that says it all, as every request carries it.
pub fn of<Arguments: JsonSchema>() -> Value {
    let generator = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
    let full = generator.into_generator().into_root_schema_for::<Arguments>().to_value();
    let mut properties = full["properties"].as_object().cloned().unwrap_or_default();
    for property in properties.values_mut().filter_map(Value::as_object_mut) {
        property.retain(|key, _| !matches!(key.as_str(), "format" | "default"));
        // An optional argument is left out; it need not also be null.
        if let Some(Value::Array(types)) = property.get("type") {
            property["type"] = types[0].clone();
        }
    }
    let required = full.get("required").cloned().unwrap_or(json!([]));
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// Refuses arguments that do not fit, with every fault at once. A number or a truth value in
/// quotes, and a null for an optional argument, can only mean one thing, and are corrected.
pub fn validate(spec: &ToolSpec, arguments: &mut Value) -> Result<(), ToolError> {
    let mut faults = Vec::new();
    check(&spec.parameters, arguments, "", &mut faults);
    if !faults.is_empty() {
        reject!("Not run: {}. Call it as {}.", faults.join("; "), signature(spec));
    }
    Ok(())
}

/// Such as `read_file{path: string, start_line?: integer}`.
pub fn signature(spec: &ToolSpec) -> String {
    let describe = |(name, schema): (&String, &Value)| {
        let mark = if required(&spec.parameters).any(|it| it == name) { "" } else { "?" };
        format!("{name}{mark}: {}", types(schema).first().unwrap_or(&"any"))
    };
    let properties = spec.parameters["properties"].as_object().into_iter().flatten();
    format!("{}{{{}}}", spec.name, properties.map(describe).collect::<Vec<_>>().join(", "))
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = Some(name).filter(|it| it.len() <= MAX_NAME_BYTES)?.to_lowercase();
    let score = |it: &str| strsim::jaro_winkler(&name, it) + f64::from(name.contains(it));
    let scored = candidates.into_iter().map(|it| (score(it), it));
    scored.filter(|it| it.0 > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

fn check(schema: &Value, value: &mut Value, place: &str, faults: &mut Vec<String>) {
    let subject = if place.is_empty() { "the arguments".into() } else { format!("`{place}`") };
    let types = types(schema);
    let fits = |value: &Value| types.is_empty() || types.iter().any(|it| has_type(value, it));
    if !fits(value) {
        match value.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(fits) {
            Some(unquoted) => *value = unquoted,
            None => {
                return faults.push(format!("{subject} must be of type {}", types.join(" or ")));
            }
        }
    }
    if schema["enum"].as_array().is_some_and(|choices| !choices.contains(value)) {
        faults.push(format!("{subject} must be one of {}", schema["enum"]));
    }
    if value.as_f64().zip(schema["minimum"].as_f64()).is_some_and(|(value, least)| value < least) {
        faults.push(format!("{subject} must be at least {}", schema["minimum"]));
    }
    match value {
        Value::Object(fields) => check_fields(schema, fields, place, faults),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                check(&schema["items"], item, &format!("{place}[{index}]"), faults);
            }
        }
        _ => {}
    }
}

fn check_fields(
    schema: &Value,
    fields: &mut Map<String, Value>,
    place: &str,
    faults: &mut Vec<String>,
) {
    let path = |name: &str| format!("{place}.{name}").trim_start_matches('.').to_owned();
    fields.retain(|name, value| !value.is_null() || required(schema).any(|it| it == name));
    let missing = required(schema).filter(|name| !fields.contains_key(*name));
    faults.extend(missing.map(|name| format!("`{}` is missing", path(name))));
    for (name, value) in fields {
        match schema["properties"].get(name) {
            Some(property) => check(property, value, &path(name), faults),
            None if schema["additionalProperties"] == false => {
                let known = schema["properties"].as_object().into_iter().flat_map(Map::keys);
                let hint = nearest(name, known.map(String::as_str));
                let hint = hint.map(|it| format!(" (did you mean `{it}`?)")).unwrap_or_default();
                faults.push(format!("`{}` is not an argument{hint}", path(name)));
            }
            None => {}
        }
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(types) => types.iter().filter_map(Value::as_str).collect(),
        single => single.as_str().into_iter().collect(),
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "string" => value.is_string(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => value.is_null(),
    }
}
