//! Follows literal text through a script's variables, loops and functions, to its library calls.

use super::{
    code::{Code, Reach},
    value::{Invocation, Library, Value},
};
use crate::effect::shell::{state::Shell, variables::Variables};

const MAX_CALL_DEPTH: usize = 6;

/// The stack that one step may need, with the library call in it; and how much more to get at once.
const STEP_STACK_BYTES: usize = 128 << 10;
const NEW_STACK_BYTES: usize = 2 << 20;

/// Evaluates `code`. `globals` are values of the library, by their dotted names.
pub(super) fn run<'c>(
    shell: &mut Shell<'_>,
    code: &'c Code,
    library: Library,
    globals: Vec<(&str, Value<'c>)>,
) {
    let mut evaluation = Evaluation {
        library,
        variables: Variables::default(),
        left: Left::default(),
        callers: Vec::new(),
    };
    globals.into_iter().for_each(|(name, value)| evaluation.variables.set(name, value));
    evaluation.value(shell, code);
}

struct Evaluation<'c> {
    library: Library,
    variables: Variables<Value<'c>>,
    left: Left,
    /// The bodies of the functions that are running.
    callers: Vec<&'c Code>,
}

/// What an earlier jump may have left, so that the rest of it may not run.
#[derive(Clone, Copy, Default, PartialEq)]
struct Left {
    a_loop: bool,
    a_function: bool,
    the_script: bool,
}

impl<'c> Evaluation<'c> {
    fn value(&mut self, shell: &mut Shell<'_>, code: &'c Code) -> Value<'c> {
        stacker::maybe_grow(STEP_STACK_BYTES, NEW_STACK_BYTES, || self.step(shell, code))
            .unwrap_or_default()
    }

    fn values(
        &mut self,
        shell: &mut Shell<'_>,
        parts: impl IntoIterator<Item = &'c Code>,
    ) -> Vec<Value<'c>> {
        // Once the budget is spent, nothing may take time in proportion to its size.
        parts
            .into_iter()
            .map_while(|part| shell.spend(0).map(|()| self.value(shell, part)))
            .collect()
    }

    fn step(&mut self, shell: &mut Shell<'_>, code: &'c Code) -> Option<Value<'c>> {
        shell.spend(0)?;
        match code {
            Code::Text(text) => return shell.spend(text.len()).map(|()| Value::of(Some(&**text))),
            Code::Name(name) => return shell.spend(name.len()).map(|()| self.named(name)),
            Code::Join(parts) => {
                let parts = self.values(shell, parts);
                shell.spend(parts.iter().map(Value::size).sum())?;
                return Some(Value::of(parts.iter().map(Value::text).collect::<Option<String>>()));
            }
            Code::List(items) => return Some(Value::list(self.values(shell, items))),
            Code::Record(pairs) => {
                let values = self.values(shell, pairs.iter().map(|(_, value)| value));
                return Some(Value::group(pairs.iter().map(|(key, _)| &**key).collect(), values));
            }
            Code::Member(object, key) => {
                let object = self.value(shell, object);
                return self.member(shell, &object, key);
            }
            Code::Call(callee, arguments) => return self.call(shell, callee, arguments),
            Code::Function(parameters, body) => return Some(Value::Function(parameters, body)),
            Code::Assign(target, value) => {
                let value = self.value(shell, value);
                self.assign(shell, target, value);
            }
            Code::Steps(steps) => drop(self.values(shell, steps)),
            Code::Each(parts) => {
                let [target, over, body] = &**parts;
                let over = self.value(shell, over);
                self.repeat(shell, &over, |this, shell, item| {
                    this.assign(shell, target, item);
                    this.value(shell, body);
                });
            }
            Code::OnSuccess(body) if !shell.is_followed => drop(self.value(shell, body)),
            Code::Perhaps(body) | Code::OnSuccess(body) => {
                self.unsure(|this| shell.perhaps(|shell| drop(this.value(shell, body))))
            }
            Code::Unrecorded(body) => {
                self.unsure(|this| shell.unrecorded(|shell| drop(this.value(shell, body))))
            }
            Code::Guarded(body) => shell.followed(|shell| drop(self.value(shell, body))),
            Code::Leave(Reach::Loop) => self.left.a_loop = true,
            Code::Leave(Reach::Function) => self.left.a_function = true,
            Code::Leave(Reach::Script) => self.left.the_script = true,
            Code::Leave(Reach::Failure) => self.left.the_script |= shell.is_followed,
        }
        None
    }

    fn named(&self, name: &str) -> Value<'c> {
        self.variables.get(name).cloned().unwrap_or_else(|| Value::Global(name.into()))
    }

    fn member(&self, shell: &mut Shell<'_>, object: &Value<'c>, key: &str) -> Option<Value<'c>> {
        shell.spend(object.size() + key.len())?;
        match object {
            Value::Global(name) => Some(self.named(&format!("{name}.{key}"))),
            _ => object.get(key).cloned(),
        }
    }

    fn assign(&mut self, shell: &mut Shell<'_>, target: &'c Code, value: Value<'c>) -> Option<()> {
        shell.spend(0)?;
        match target {
            Code::Name(name) => {
                shell.spend(name.len())?;
                self.variables.set(name, value);
            }
            Code::List(targets) => {
                let items =
                    value.items().filter(|items| items.len() >= targets.len()).unwrap_or_default();
                for (nth, target) in targets.iter().enumerate() {
                    self.assign(shell, target, items.get(nth).cloned().unwrap_or_default())?;
                }
            }
            Code::Record(targets) => {
                for (key, target) in targets {
                    let item = self.member(shell, &value, key).unwrap_or_default();
                    self.assign(shell, target, item)?;
                }
            }
            Code::Member(object, _) => self.changed(object),
            Code::Steps(targets) => {
                targets.iter().try_for_each(|target| self.assign(shell, target, Value::Unknown))?
            }
            _ => {}
        }
        Some(())
    }

    /// Forgets the list or record that `object` is, or is a part of.
    fn changed(&mut self, object: &Code) {
        match object {
            Code::Name(name) if matches!(self.variables.get(name), Some(Value::Group(_))) => {
                self.variables.set(name, Value::Unknown)
            }
            Code::Member(outer, _) => self.changed(outer),
            Code::Steps(parts) => parts.iter().take(1).for_each(|outer| self.changed(outer)),
            _ => {}
        }
    }

    /// Runs code after which the variables that it set are not known.
    fn unsure(&mut self, run: impl FnOnce(&mut Self)) {
        let mark = self.variables.mark();
        run(self);
        self.variables.forget(mark);
    }

    /// Runs `body` for each item of `over`; or if those are not known, perhaps for one.
    fn repeat(
        &mut self,
        shell: &mut Shell<'_>,
        over: &Value<'c>,
        mut body: impl FnMut(&mut Self, &mut Shell<'_>, Value<'c>),
    ) {
        let had_left = self.left.a_loop;
        self.unsure(|this| match over.items().filter(|_| shell.spend(over.size()).is_some()) {
            Some(items) => items.iter().for_each(|item| body(this, shell, item.clone())),
            None => shell.perhaps(|shell| body(this, shell, Value::Unknown)),
        });
        self.left.a_loop = had_left;
    }

    fn call(
        &mut self,
        shell: &mut Shell<'_>,
        callee: &'c Code,
        arguments: &'c [Code],
    ) -> Option<Value<'c>> {
        let (object, key) = match callee {
            Code::Member(object, key) => (self.value(shell, object), Some(&**key)),
            _ => (self.value(shell, callee), None),
        };
        let arguments = &*self.values(shell, arguments);
        shell.spend(arguments.iter().map(Value::size).sum())?;
        let function = key.map_or(Some(object.clone()), |key| self.member(shell, &object, key));
        let (name, object) = match (&function, key, arguments) {
            (Some(function @ Value::Function(..)), ..) => {
                return self.enter(shell, function, arguments);
            }
            (Some(Value::Global(name)), ..) => (&**name, None),
            (_, Some("forEach" | "map"), [function]) => {
                self.repeat(shell, &object, |this, shell, item| {
                    drop(this.enter(shell, function, &[item]))
                });
                return None;
            }
            (_, key, _) => (key.unwrap_or_default(), Some(&object)),
        };
        let was_in_doubt = shell.is_in_doubt;
        shell.is_in_doubt |= self.left != Left::default();
        let value = (self.library)(shell, &Invocation { name, object, arguments });
        shell.is_in_doubt = was_in_doubt;
        // A call that is not understood may change its object, and call what it is given.
        if value.is_none() {
            self.changed(callee);
            for function in arguments.iter().filter(|value| matches!(value, Value::Function(..))) {
                shell.perhaps(|shell| drop(self.enter(shell, function, &[])));
            }
        }
        value
    }

    /// Calls one of the script's own functions.
    fn enter(
        &mut self,
        shell: &mut Shell<'_>,
        function: &Value<'c>,
        arguments: &[Value<'c>],
    ) -> Option<Value<'c>> {
        let &Value::Function(parameters, body) = function else { return None };
        // Both sides of every test are walked, so recursion would never come to its end.
        if self.callers.len() == MAX_CALL_DEPTH
            || self.callers.iter().any(|&caller| std::ptr::eq(caller, body))
        {
            return None;
        }
        let (outside, had_left) = (self.variables.mark(), self.left.a_function);
        let call = Invocation { name: "", object: None, arguments };
        for (nth, parameter) in parameters.iter().enumerate() {
            let value = match parameter {
                Code::Name(name) => call.argument(nth, name),
                _ => arguments.get(nth),
            };
            self.assign(shell, parameter, value.cloned().unwrap_or_default())?;
        }
        let inside = self.variables.mark();
        self.callers.push(body);
        let value = self.value(shell, body);
        self.callers.pop();
        // What the body set may be its own, or the caller's.
        let set = self.variables.undo(inside);
        self.variables.undo(outside);
        let is_parameter =
            |name: &str| parameters.iter().any(|it| matches!(it, Code::Name(own) if own == name));
        set.iter()
            .filter(|name| !is_parameter(name))
            .for_each(|name| self.variables.set(name, Value::Unknown));
        self.left.a_function = had_left;
        Some(value)
    }
}
