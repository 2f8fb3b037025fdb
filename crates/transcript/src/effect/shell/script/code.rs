//! The little that is kept of a script: how text gets to calls, and whether those run.

pub(super) enum Code {
    Text(String),
    /// A variable; or, if there is none, something of the language's library.
    Name(String),
    /// Texts, one after the other.
    Join(Vec<Code>),
    List(Vec<Code>),
    /// Values by key. Keyword arguments are one, after the others.
    Record(Vec<(String, Code)>),
    /// An attribute, or an item with a literal key or index.
    Member(Box<Code>, String),
    Call(Box<Code>, Vec<Code>),
    /// Its parameters, each the target of an assignment, and its body.
    Function(Vec<Code>, Box<Code>),
    /// A target, which may be a list or record of targets, and its new value.
    Assign(Box<Code>, Box<Code>),
    /// Runs in order, to a value that is not known.
    Steps(Vec<Code>),
    /// A target, what to assign to it in turn, and what to run each time.
    Each(Box<[Code; 3]>),
    /// May not run.
    Perhaps(Box<Code>),
    /// Runs only if what came before it succeeded.
    OnSuccess(Box<Code>),
    /// Is as likely skipped as not.
    Unrecorded(Box<Code>),
    /// Can fail without failing the script.
    Guarded(Box<Code>),
    Leave(Reach),
}

/// What a jump leaves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Loop,
    Function,
    Script,
    /// The script, which then fails.
    Failure,
}

impl Code {
    pub(super) const UNKNOWN: Self = Self::Steps(Vec::new());

    pub(super) fn name(name: &str) -> Self {
        Self::Name(name.to_owned())
    }

    pub(super) fn text(text: Option<impl Into<String>>) -> Self {
        text.map_or(Self::UNKNOWN, |text| Self::Text(text.into()))
    }

    pub(super) fn call(function: &str, arguments: Vec<Self>) -> Self {
        Self::Call(Self::name(function).into(), arguments)
    }

    pub(super) fn assign(target: Self, value: Self) -> Self {
        Self::Assign(target.into(), value.into())
    }

    pub(super) fn each(target: Self, over: Self, body: Self) -> Self {
        Self::Each([target, over, body].into())
    }

    /// A loop that runs any number of times.
    pub(super) fn repeat(body: Self) -> Self {
        Self::each(Self::UNKNOWN, Self::UNKNOWN, body)
    }

    /// Runs the first of `parts`, and perhaps each of the others.
    pub(super) fn choice(parts: Vec<Self>) -> Self {
        let part =
            |(nth, part): (usize, Self)| if nth == 0 { part } else { Self::Perhaps(part.into()) };
        Self::Steps(parts.into_iter().enumerate().map(part).collect())
    }

    /// A record, unless one of its keys is not literal.
    pub(super) fn record(pairs: Vec<(Self, Self)>) -> Self {
        if !pairs.iter().all(|(key, _)| matches!(key, Self::Text(_))) {
            return Self::Steps(pairs.into_iter().flat_map(<[Self; 2]>::from).collect());
        }
        let keyed =
            |(key, value)| if let Self::Text(key) = key { Some((key, value)) } else { None };
        Self::Record(pairs.into_iter().filter_map(keyed).collect())
    }

    /// An item of `self`. `written` is how its key is written, which serves for an index.
    pub(super) fn item(self, key: Self, written: &str) -> Self {
        match key {
            Self::Text(key) => Self::Member(self.into(), key),
            _ if written.parse::<usize>().is_ok() => Self::Member(self.into(), written.to_owned()),
            key => Self::Member(Self::Steps(vec![self, key]).into(), String::new()),
        }
    }

    /// A call that ends the script with the status that is `written`.
    pub(super) fn exit(written: &str) -> Self {
        let status = written.trim_matches(['(', ')', ' ']);
        let fails =
            status.parse::<u8>().is_ok_and(|status| status != 0) || status.ends_with(['"', '\'']);
        Self::Leave(if fails { Reach::Failure } else { Reach::Script })
    }
}
