//! A request's JSON Schema, as the service takes it.

use schemars::{JsonSchema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::Serialize;
use serde_json::{Value, json};

use super::params::defaults;

/// The schema of `usual`'s type, with its values as the defaults. It has no references, which not
/// every client of a tool follows.
pub(super) fn of<Q: JsonSchema + Serialize>(usual: &Q, max_limit: usize) -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let generator = settings.with_transform(RecursiveTransform(list_choices)).into_generator();
    let mut schema: Value = generator.into_root_schema_for::<Q>().into();
    let mut required = Vec::new();
    for (name, default) in defaults(usual) {
        let Value::Object(property) = &mut schema["properties"][&name] else { continue };
        property.remove("default");
        if name == "limit" {
            property.extend([
                ("minimum".to_owned(), json!(1)),
                ("maximum".to_owned(), json!(max_limit)),
            ]);
        }
        if default == "" {
            required.push(name);
        } else if !default.is_null() {
            property.insert("default".to_owned(), default);
        }
    }
    schema["properties"] = schema.get("properties").cloned().unwrap_or(json!({}));
    schema["required"] = required.into();
    schema["additionalProperties"] = false.into();
    schema
}

/// schemars gives each documented variant a schema of its own. A plain list is a tenth as long.
fn list_choices(schema: &mut schemars::Schema) {
    let variants = schema.get("oneOf").and_then(Value::as_array);
    let names = variants.and_then(|variants| {
        variants.iter().map(|variant| variant.get("const").cloned()).collect::<Option<Vec<_>>>()
    });
    if let Some(names) = names {
        schema.remove("oneOf");
        schema.insert("type".to_owned(), "string".into());
        schema.insert("enum".to_owned(), names.into());
    }
}
