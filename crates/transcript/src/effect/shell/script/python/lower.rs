//! From Python's syntax to the common language.

use crate::effect::shell::script::{
    code::{Code, Reach},
    escapes::{Stray, unescape},
    tree::Syntax,
};

pub(super) fn lower(node: Syntax<'_>) -> Code {
    let field = |name| node.field(name).map_or(Code::UNKNOWN, lower);
    let all = || node.children().into_iter().map(lower).collect::<Vec<_>>();
    match node.kind() {
        "identifier" => Code::name(node.text()),
        "string" => string(node),
        "concatenated_string" => Code::Join(all()),
        "list" | "tuple" | "set" | "expression_list" | "pattern_list" | "tuple_pattern"
        | "list_pattern" => Code::List(all()),
        "parenthesized_expression" | "as_pattern_target" => all().pop().unwrap_or(Code::UNKNOWN),
        "dictionary" => {
            Code::record(node.children().into_iter().map(|pair| pair_of(pair, "key")).collect())
        }
        "attribute" => {
            Code::Member(field("object").into(), node.field_text("attribute").to_owned())
        }
        "subscript" => field("value").item(field("subscript"), node.field_text("subscript")),
        "binary_operator" => operation(node.field_text("operator"), field("left"), field("right")),
        "call" => call(node),

        "assignment" => Code::assign(field("left"), field("right")),
        "augmented_assignment" => {
            let operator = node.field_text("operator").trim_end_matches('=');
            let former = node.field("left").filter(|left| left.kind() == "identifier");
            Code::assign(
                field("left"),
                operation(operator, former.map_or(Code::UNKNOWN, lower), field("right")),
            )
        }
        "named_expression" => Code::assign(field("name"), field("value")),
        "as_pattern" => Code::assign(
            field("alias"),
            node.children().first().copied().map_or(Code::UNKNOWN, lower),
        ),
        "import_statement" | "import_from_statement" => import(node),
        "function_definition" => Code::assign(field("name"), function(node)),
        "lambda" => function(node),
        "class_definition" => Code::assign(field("name"), Code::UNKNOWN),

        "if_statement" if is_main_test(node.field_text("condition")) => field("consequence"),
        "if_statement" | "boolean_operator" | "match_statement" => Code::choice(all()),
        "conditional_expression" => Code::Perhaps(Code::Steps(all()).into()),
        "for_statement" => Code::each(field("left"), field("right"), field("body")),
        "while_statement" => Code::repeat(Code::Steps(all())),
        "list_comprehension"
        | "set_comprehension"
        | "dictionary_comprehension"
        | "generator_expression" => {
            node.children().into_iter().skip(1).take(MAX_CLAUSES).rev().fold(
                field("body"),
                |body, clause| match clause.field("left").zip(clause.field("right")) {
                    Some((target, over)) => Code::each(lower(target), lower(over), body),
                    None => Code::Perhaps(body.into()),
                },
            )
        }
        "try_statement" => Code::Guarded(Code::Steps(all()).into()),
        "except_clause" => Code::Unrecorded(Code::Steps(all()).into()),
        "break_statement" | "continue_statement" => Code::Leave(Reach::Loop),
        "return_statement" => Code::Steps(vec![Code::Steps(all()), Code::Leave(Reach::Function)]),
        "raise_statement" | "assert_statement" => Code::Leave(Reach::Failure),
        _ => Code::Steps(all()),
    }
}

/// A comprehension's clauses are siblings in the tree and nest in the code, whose depth is bounded.
const MAX_CLAUSES: usize = 4;

fn is_main_test(condition: &str) -> bool {
    matches!(condition, "__name__ == '__main__'" | "__name__ == \"__main__\"")
}

fn operation(operator: &str, left: Code, right: Code) -> Code {
    match operator {
        "+" => Code::Join(vec![left, right]),
        "/" => Code::call("os.path.join", vec![left, right]),
        _ => Code::Steps(vec![left, right]),
    }
}

fn pair_of(pair: Syntax<'_>, key: &str) -> (Code, Code) {
    let key = pair.field(key).map_or(Code::UNKNOWN, |key| match pair.kind() {
        "keyword_argument" => Code::text(Some(key.text())),
        _ => lower(key),
    });
    (key, pair.field("value").map_or(Code::UNKNOWN, lower))
}

fn call(node: Syntax<'_>) -> Code {
    if matches!(node.field_text("function"), "exit" | "quit" | "sys.exit") {
        return Code::exit(node.field_text("arguments"));
    }
    let given = match node.field("arguments") {
        Some(list) if list.kind() == "argument_list" => list.children(),
        generator => generator.into_iter().collect(),
    };
    let (named, others): (Vec<_>, Vec<_>) =
        given.into_iter().partition(|it| it.kind() == "keyword_argument");
    let keywords = (!named.is_empty())
        .then(|| Code::record(named.into_iter().map(|it| pair_of(it, "name")).collect()));
    let function = node.field("function").map_or(Code::UNKNOWN, lower);
    Code::Call(function.into(), others.into_iter().map(lower).chain(keywords).collect())
}

fn function(node: Syntax<'_>) -> Code {
    let parameter = |parameter: Syntax<'_>| match parameter.kind() {
        "identifier" | "list_splat_pattern" | "dictionary_splat_pattern" => lower(parameter),
        _ => parameter.children().first().copied().map_or(Code::UNKNOWN, lower),
    };
    let parameters = node.field("parameters").map(Syntax::children).unwrap_or_default();
    Code::Function(
        parameters.into_iter().map(parameter).collect(),
        node.field("body").map_or(Code::UNKNOWN, lower).into(),
    )
}

/// Gives each imported name the dotted name that it stands for.
fn import(node: Syntax<'_>) -> Code {
    let module = node.field("module_name").map(|module| format!("{}.", module.text()));
    let bind = |name: Syntax<'_>| {
        let (own, known_as) =
            (name.field("name").unwrap_or(name), name.field("alias").unwrap_or(name));
        Code::assign(
            Code::name(known_as.text()),
            Code::Name(module.clone().unwrap_or_default() + own.text()),
        )
    };
    Code::Steps(node.children().into_iter().skip(usize::from(module.is_some())).map(bind).collect())
}

fn string(node: Syntax<'_>) -> Code {
    let children = node.children();
    let prefix = children.first().map_or("", |start| start.text());
    let part = |part: &Syntax<'_>| match part.kind() {
        "string_content" => {
            let mut text = part.text().to_owned();
            if prefix.contains(['f', 'F']) {
                text = text.replace("{{", "{").replace("}}", "}");
            }
            Some(Code::text(if prefix.contains(['r', 'R']) {
                Some(text)
            } else {
                unescape(&text, Stray::Stays)
            }))
        }
        // A conversion or a format changes the text.
        "interpolation" if part.children().len() > 1 || part.text().contains('=') => {
            Some(Code::UNKNOWN)
        }
        "interpolation" => part.field("expression").map(lower),
        _ => None,
    };
    let mut parts: Vec<_> = children.iter().filter_map(part).collect();
    if let [Code::Text(_)] = parts[..] { parts.remove(0) } else { Code::Join(parts) }
}
