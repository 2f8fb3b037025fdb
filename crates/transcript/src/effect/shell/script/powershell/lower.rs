//! From PowerShell's syntax to the common language.

use super::{
    library::{ARRAY, RUN},
    words,
};
use crate::effect::shell::script::{
    code::{Code, Reach},
    tree::Syntax,
};

/// The variable that holds what one command of a pipeline gives the next.
const FLOW: &str = "|";

pub(super) fn lower(mut node: Syntax<'_>) -> Code {
    // The grammar has a node for each level of precedence around every operand.
    while node.node.child_count() == 1
        && (node.kind().ends_with("_expression")
            || matches!(node.kind(), "pipeline" | "command_name_expr"))
        && let [only] = node.children()[..]
    {
        node = only;
    }
    let children = node.children();
    let all = || children.iter().copied().map(lower).collect::<Vec<_>>();
    match (node.kind(), &*children) {
        ("variable", _) => node
            .text()
            .strip_prefix('$')
            .and_then(words::variable)
            .map_or(Code::UNKNOWN, |(variable, _)| variable),
        ("string_literal" | "path_command_name" | "command_name", _) => words::string(node.text()),
        ("parenthesized_expression", &[inner]) => lower(inner),
        ("array_literal_expression", _) => Code::List(all()),
        ("array_expression", &[list]) => {
            Code::call(ARRAY, list.children().into_iter().map(lower).collect())
        }
        ("additive_expression", _) if node.node.child(1).is_some_and(|sign| sign.kind() == "+") => {
            Code::Join(all())
        }
        ("script_block_expression", _) => {
            Code::Function(vec![Code::name("$_")], Code::Steps(all()).into())
        }
        ("invokation_expression", &[class, method, arguments])
            if class.kind() == "type_literal" =>
        {
            let name = format!("{}{}", class.text(), method.text())
                .to_ascii_lowercase()
                .replace("system.", "");
            let arguments = arguments
                .field("argument_expression_list")
                .map(Syntax::children)
                .unwrap_or_default();
            Code::call(&name, arguments.into_iter().map(lower).collect())
        }

        ("assignment_expression", &[target, operator, value]) => {
            let value = lower(value);
            Code::assign(
                lower(target),
                if operator.text() == "=" { value } else { Code::Steps(vec![value]) },
            )
        }
        ("pipeline", _) => chain(&children),
        ("pipeline_chain", _) => pipeline(&children),
        ("statement_list", _) => {
            // Only the last statement decides whether the script succeeds.
            let mut statements: Vec<_> = children
                .iter()
                .filter(|it| it.kind() != "empty_statement")
                .map(|&it| lower(it))
                .collect();
            let last = statements.pop();
            Code::Steps(
                [Code::Guarded(Code::Steps(statements).into())].into_iter().chain(last).collect(),
            )
        }
        ("if_statement" | "switch_statement", [condition, branches @ ..]) => {
            let branches = branches.iter().map(|&branch| Code::Unrecorded(lower(branch).into()));
            Code::Steps([lower(*condition)].into_iter().chain(branches).collect())
        }
        ("foreach_statement", &[.., target, over, body]) => {
            Code::each(lower(target), lower(over), lower(body))
        }
        ("for_statement" | "while_statement" | "do_statement", _) => {
            Code::repeat(Code::Steps(all()))
        }
        ("try_statement", _) => Code::Guarded(Code::Steps(all()).into()),
        ("catch_clauses" | "trap_statement", _) => Code::Unrecorded(Code::Steps(all()).into()),
        ("function_statement" | "class_statement", _) => Code::UNKNOWN,
        ("flow_control_statement", _) => {
            let (keyword, rest) =
                node.text().split_once(char::is_whitespace).unwrap_or((node.text(), ""));
            match &*keyword.to_ascii_lowercase() {
                "break" | "continue" => Code::Leave(Reach::Loop),
                "throw" => Code::Leave(Reach::Failure),
                "exit" => Code::exit(rest),
                _ => Code::Steps(vec![Code::Steps(all()), Code::Leave(Reach::Function)]),
            }
        }
        _ => Code::Steps(all()),
    }
}

/// Pipelines that are joined by `&&` and `||`.
fn chain(links: &[Syntax<'_>]) -> Code {
    let (mut steps, mut joint, mut is_sure) = (Vec::new(), "", true);
    for &link in links {
        if link.kind() == "pipeline_chain_tail" {
            joint = link.text();
            continue;
        }
        let code = lower(link);
        steps.push(match joint {
            "||" => Code::Unrecorded(code.into()),
            _ if is_sure => code,
            _ => Code::OnSuccess(code.into()),
        });
        // Every relative path is resolved on the trust that `cd` succeeded.
        let name = link.text().split_whitespace().next().unwrap_or_default();
        is_sure &= ["cd", "Set-Location"].iter().any(|sure| name.eq_ignore_ascii_case(sure));
    }
    let has_fallback = links.iter().any(|link| link.text() == "||");
    if has_fallback { Code::Guarded(Code::Steps(steps).into()) } else { Code::Steps(steps) }
}

fn pipeline(stages: &[Syntax<'_>]) -> Code {
    let stage = |(nth, &stage): (usize, &Syntax<'_>)| match stage.kind() {
        "command" => {
            command(stage, if nth == 0 { Code::List(Vec::new()) } else { Code::name(FLOW) })
        }
        "redirections" => Code::Steps(words::arguments(stage, lower).redirections),
        _ => lower(stage),
    };
    let mut stages: Vec<_> = stages.iter().enumerate().map(stage).collect();
    if stages.len() == 1 {
        return stages.remove(0);
    }
    Code::Steps(stages.into_iter().map(|stage| Code::assign(Code::name(FLOW), stage)).collect())
}

fn command(node: Syntax<'_>, input: Code) -> Code {
    let elements = node.field("command_elements").map(|elements| words::arguments(elements, lower));
    let words::Arguments { mut words, mut redirections } = elements.unwrap_or_default();
    let repeats = ["%", "foreach", "foreach-object"]
        .iter()
        .any(|it| node.field_text("command_name").eq_ignore_ascii_case(it));
    let call = match words.pop() {
        Some(block @ Code::Function(..)) if repeats && words.is_empty() => {
            Code::Call(Code::Member(input.into(), "forEach".to_owned()).into(), vec![block])
        }
        last => {
            let name = node.field("command_name").map_or(Code::UNKNOWN, lower);
            Code::call(RUN, [input, name].into_iter().chain(words).chain(last).collect())
        }
    };
    if redirections.is_empty() {
        return call;
    }
    // The targets are named before the command can change directory.
    redirections.push(call);
    Code::Steps(redirections)
}
