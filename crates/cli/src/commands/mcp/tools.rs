//! The list of tools, which a model reads in every conversation.

use std::collections::HashSet;

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};
use sidx_query::{Method, Service};

use super::answer::{CURSORS, N_HITS, TEXT_OFFSET};

/// A description that is longer than this is given for the first tool that has the parameter.
const MAX_REPEATED_BYTES: usize = 60;

pub(super) fn all() -> Vec<Tool> {
    let mut said = HashSet::new();
    Service::METHODS.iter().map(|method| tool(method, &mut said)).collect()
}

fn tool(method: &Method, said: &mut HashSet<String>) -> Tool {
    let mut schema = (method.schema)();
    match method.tool {
        "show" | "file_content" | "list_plans" => {
            let description =
                "Skip this many characters of each text, to read on in a clipped one.";
            schema["properties"][TEXT_OFFSET] =
                json!({"type": "integer", "minimum": 0, "description": description});
        }
        "search" => {
            schema["properties"]["limit"]["default"] = N_HITS.into();
            schema["properties"].as_object_mut().map(|all| all.remove(CURSORS));
        }
        _ => {}
    }
    let properties =
        schema["properties"].as_object_mut().into_iter().flat_map(|all| all.values_mut());
    properties.filter_map(Value::as_object_mut).for_each(|property| shorten(property, said));
    let mut schema: JsonObject = serde_json::from_value(schema).unwrap_or_default();
    schema.retain(|key, _| !matches!(&**key, "title" | "$schema"));
    let description = schema.remove("description").as_ref().map(one_line).unwrap_or_default();
    Tool::new(method.tool, description, schema)
        .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
}

/// Leaves out what goes without saying, and what has been said.
fn shorten(property: &mut JsonObject, said: &mut HashSet<String>) {
    property.retain(|key, value| {
        key != "format" && !(key == "default" && (*value == false || *value == json!([])))
    });
    if let Some([only, Value::String(null)]) =
        property.get("type").and_then(Value::as_array).map(Vec::as_slice)
        && null == "null"
        && !property.contains_key("enum")
    {
        property.insert("type".to_owned(), only.clone());
    }
    let description = property.remove("description").as_ref().map(one_line);
    let description =
        description.filter(|text| text.len() <= MAX_REPEATED_BYTES || said.insert(text.clone()));
    property.extend(description.map(|text| ("description".to_owned(), text.into())));
}

fn one_line(text: &Value) -> String {
    text.as_str().unwrap_or_default().replace('\n', " ")
}
