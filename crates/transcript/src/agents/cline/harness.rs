use crate::agents::harness::{Element, Harness, Role};

/// The elements that hold what the user typed.
pub(super) const PROMPT_TAGS: &[&str] =
    &["task", "user_message", "feedback", "answer", "user_input", "user_command"];

/// How Cline, and the extensions that were forked from it, wrap a prompt.
pub(in crate::agents) const HARNESS: Harness = Harness {
    elements: &[
        (Role::Words, PROMPT_TAGS),
        (
            Role::Context,
            &[
                "environment_details",
                "explicit_instructions",
                "file_content path=",
                "hook_context",
                "mode_notice",
            ],
        ),
    ],
    request_in: |text| {
        Element::leading(text, "mode_notice").map_or(text, |notice| notice.rest).into()
    },
};
