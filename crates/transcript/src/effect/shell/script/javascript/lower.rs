//! From JavaScript's syntax to the common language.

use crate::effect::shell::script::{
    code::{Code, Reach},
    escapes::{Stray, unescape},
    tree::Syntax,
};

pub(super) fn lower(node: Syntax<'_>) -> Code {
    let field = |name| node.field(name).map_or(Code::UNKNOWN, lower);
    let all = || node.children().into_iter().map(lower).collect::<Vec<_>>();
    match node.kind() {
        "identifier"
        | "shorthand_property_identifier"
        | "shorthand_property_identifier_pattern" => Code::name(node.text()),
        "import" => Code::name("require"),
        "string" | "template_string" => string(node, |text| unescape(text, Stray::Vanishes)),
        // A hole shifts the items after it.
        "array" | "array_pattern" if has_hole(node) => Code::Steps(all()),
        "array" | "array_pattern" => Code::List(all()),
        "object" | "object_pattern" => {
            Code::record(node.children().into_iter().map(property).collect())
        }
        "parenthesized_expression" | "await_expression" => all().pop().unwrap_or(Code::UNKNOWN),
        "member_expression" => {
            Code::Member(field("object").into(), node.field_text("property").to_owned())
        }
        "subscript_expression" => field("object").item(field("index"), node.field_text("index")),
        "binary_expression" => match node.field_text("operator") {
            "+" => Code::Join(all()),
            "&&" | "||" | "??" => Code::choice(all()),
            _ => Code::Steps(all()),
        },
        "call_expression" => match (node.field_text("function"), node.field("arguments")) {
            ("process.exit" | "exit", _) => Code::exit(node.field_text("arguments")),
            ("String.raw", Some(template)) => string(template, |text| Some(text.to_owned())),
            (_, arguments) => {
                let arguments = arguments.map(Syntax::children).unwrap_or_default();
                Code::Call(field("function").into(), arguments.into_iter().map(lower).collect())
            }
        },

        "variable_declarator" => Code::assign(field("name"), field("value")),
        "assignment_expression" => Code::assign(field("left"), field("right")),
        "augmented_assignment_expression" => {
            Code::assign(field("left"), Code::Steps(vec![field("right")]))
        }
        "assignment_pattern" | "object_assignment_pattern" => field("left"),
        "import_statement" => {
            let module = || Code::call("require", vec![field("source")]);
            let clause = node.children().into_iter().find(|child| child.kind() == "import_clause");
            let targets = clause.map(Syntax::children).unwrap_or_default();
            Code::Steps(
                targets.into_iter().map(|target| Code::assign(lower(target), module())).collect(),
            )
        }
        "namespace_import" => all().pop().unwrap_or(Code::UNKNOWN),
        "named_imports" => Code::record(node.children().into_iter().map(property).collect()),
        "function_declaration" => Code::assign(field("name"), function(node)),
        "function_expression" | "arrow_function" => function(node),
        "class"
        | "class_declaration"
        | "generator_function"
        | "generator_function_declaration"
        | "method_definition" => Code::UNKNOWN,

        "if_statement" | "ternary_expression" | "switch_statement" => Code::choice(all()),
        "for_in_statement" if node.field_text("operator") == "of" => {
            Code::each(field("left"), field("right"), field("body"))
        }
        "for_in_statement" => {
            Code::each(field("left"), Code::Steps(vec![field("right")]), field("body"))
        }
        "for_statement" | "while_statement" | "do_statement" => Code::repeat(Code::Steps(all())),
        "try_statement" => Code::Guarded(Code::Steps(all()).into()),
        "catch_clause" => Code::Unrecorded(Code::Steps(all()).into()),
        "break_statement" | "continue_statement" => Code::Leave(Reach::Loop),
        "return_statement" => Code::Steps(vec![Code::Steps(all()), Code::Leave(Reach::Function)]),
        "throw_statement" => Code::Leave(Reach::Failure),
        _ => Code::Steps(all()),
    }
}

fn has_hole(array: Syntax<'_>) -> bool {
    let n_commas =
        array.node.children(&mut array.node.walk()).filter(|child| child.kind() == ",").count();
    let last = array.children().last().map_or(array.node.start_byte(), |last| last.node.end_byte());
    let n_trailing =
        array.source.get(last..array.node.end_byte()).map_or(0, |end| end.matches(',').count());
    n_commas.saturating_sub(n_trailing) + 1 > array.children().len().max(1)
}

/// The key and the value of an object's member, or of an imported name.
fn property(node: Syntax<'_>) -> (Code, Code) {
    let key = ["key", "name", "left"].iter().find_map(|name| node.field(name)).unwrap_or(node);
    let value = match node.kind() {
        "import_specifier" => node.field("alias").unwrap_or(key),
        _ => node.field("value").unwrap_or(node),
    };
    let key = match key.kind() {
        "string" => lower(key),
        kind => Code::text(Some(key.text()).filter(|_| kind.contains("identifier"))),
    };
    (key, lower(value))
}

fn function(node: Syntax<'_>) -> Code {
    let parameters = node.field("parameters").map(Syntax::children).unwrap_or_default();
    let parameters = parameters.into_iter().chain(node.field("parameter")).map(lower).collect();
    Code::Function(parameters, node.field("body").map_or(Code::UNKNOWN, lower).into())
}

/// A string or a template, with `decode` applied to its literal parts.
fn string(node: Syntax<'_>, decode: fn(&str) -> Option<String>) -> Code {
    let literal = |from, to| Code::text(node.source.get(from..to).and_then(decode));
    let (mut parts, mut from) = (Vec::new(), node.node.start_byte() + 1);
    let children = if node.kind() == "string" { Vec::new() } else { node.children() };
    for hole in children.into_iter().filter(|child| child.kind() == "template_substitution") {
        parts.push(literal(from, hole.node.start_byte()));
        parts.push(hole.children().first().copied().map_or(Code::UNKNOWN, lower));
        from = hole.node.end_byte();
    }
    let last = literal(from, node.node.end_byte().saturating_sub(1));
    if parts.is_empty() { last } else { Code::Join(parts.into_iter().chain([last]).collect()) }
}
