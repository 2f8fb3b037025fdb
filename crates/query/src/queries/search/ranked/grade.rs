//! Scores a session from its clues: by its best turn, and by all of it together.
//!
//! Every part of a score is some clue's, and taking a clue away or lowering its form never raises a
//! score. So what the postings give is a bound on what the text would give.

use std::ops::Range;

use super::{
    clues::{Clue, Clues, Role},
    keyword::Form,
    mix::{ENTRY_ROLES, Mix},
    question::Question,
};

/// What a keyword in a neighbouring turn counts for.
const IN_NEIGHBOUR: f32 = 0.8;

/// In terms: a conversation that is shorter than the first hardly gains more, and one that is longer
/// than the second loses no more.
const SHORT_CONVERSATION: f32 = 1_000.0;
const LONG_CONVERSATION: f32 = 30_000.0;

/// This many turns, if their scores are this near the best, may yet prove better by their text.
const MAX_RIVAL_TURNS: usize = 4;
const RIVAL_MARGIN: f32 = 3.0;

/// A session's score, going by one of its turns.
pub(super) struct Grade {
    pub(super) score: f32,
    /// The clues of the entry to show, as indices into [`Clues::list`].
    pub(super) shown: Range<usize>,
    /// Those of the turn.
    turn: Range<usize>,
}

pub(super) struct Grader<'q> {
    question: &'q Question,
    mix: &'static Mix,
    /// How many keywords a turn and its neighbours must have.
    enough: f32,
    /// For each keyword, the best value so far and the clue that has it.
    best: Vec<(f32, usize)>,
    /// The clues that the values come from, if those are being noted.
    witnesses: Option<Vec<usize>>,
}

impl<'q> Grader<'q> {
    pub(super) fn new(question: &'q Question) -> Self {
        let mix = Mix::for_question(question);
        let n_keywords =
            question.keywords.iter().filter(|keyword| keyword.emphasis >= 1.0).count().max(1)
                as f32;
        // Having a required literal is enough.
        let share = if question.required.is_empty() { mix.min_share } else { 0.0 };
        let enough = (n_keywords * share).min(mix.min_keywords);
        Self {
            question,
            mix,
            enough,
            best: vec![(0.0, 0); question.keywords.len()],
            witnesses: None,
        }
    }

    /// The session's score by each of its best turns, the best first. None may have enough of the
    /// question.
    pub(super) fn grades(&mut self, clues: &Clues<'_>) -> Vec<Grade> {
        let turns = chunks(&clues.list, 0..clues.list.len(), |a, b| a.turn == b.turn);
        let mut grades: Vec<_> =
            turns.filter_map(|turn| self.grade_turn(&clues.list, turn)).collect();
        grades.sort_by(|a, b| b.score.total_cmp(&a.score));
        grades.truncate(MAX_RIVAL_TURNS);
        if let Some(best) = grades.first().map(|best| best.score) {
            grades.retain(|grade| grade.score >= best - RIVAL_MARGIN);
            let of_session = self.score_session(clues);
            grades.iter_mut().for_each(|grade| grade.score += of_session);
        }
        grades
    }

    /// The clues that `grades` rest on, with one for each keyword that the session has, and has as
    /// typed. If these hold, no other can change what is said of the session.
    pub(super) fn witnesses(&mut self, clues: &Clues<'_>, grades: &[Grade]) -> Vec<usize> {
        self.witnesses =
            Some(grades.iter().flat_map(|grade| grade.passages(clues)).flatten().collect());
        for grade in grades {
            self.grade_turn(&clues.list, grade.turn.clone());
        }
        self.score_session(clues);
        self.sum_of_best(&clues.list, 0..clues.list.len(), |clue| {
            1.0 + f32::from(clue.lead.is_typed)
        });
        self.witnesses.take().unwrap_or_default()
    }

    fn score_session(&mut self, clues: &Clues<'_>) -> f32 {
        let (mix, n_keywords) = (self.mix, self.best.len() as f32);
        let all = 0..clues.list.len();
        let anywhere = self.sum_of_best(&clues.list, all.clone(), |clue| mix.weigh(clue));
        let mut has_all = |fits: fn(Role) -> bool| {
            let has =
                |clue: &Clue<'_>| f32::from(clue.lead.form >= Form::Joined && fits(clue.role));
            self.sum_of_best(&clues.list, all.clone(), has) == n_keywords
        };
        let all_said = has_all(Role::is_said);
        let all_prompted = all_said && has_all(|role| role == Role::Prompt);
        // Two words are often both there by chance, and so are many in a pasted plan.
        let surprise = if n_keywords < 3.0 { 0.4 } else { 3.0 / n_keywords };
        let brevity =
            ((LONG_CONVERSATION + SHORT_CONVERSATION) / (clues.length + SHORT_CONVERSATION)).ln();
        mix.session * anywhere
            + mix.all_said * f32::from(all_said)
            + mix.all_prompted * f32::from(all_prompted) * surprise
            + mix.brevity * brevity.max(0.0)
    }

    fn grade_turn(&mut self, clues: &[Clue<'_>], turn: Range<usize>) -> Option<Grade> {
        let (mix, question, number) = (self.mix, self.question, clues[turn.start].turn);
        let window = clues.partition_point(|clue| clue.turn + 1 < number)
            ..clues.partition_point(|clue| clue.turn <= number + 1);
        let n_found = self.sum_of_best(clues, window.clone(), |clue| {
            let credence = match (clue.role, clue.lead.form) {
                (Role::Tool, Form::Root | Form::Part | Form::Misspelt) => 0.5,
                (Role::Tool, _) | (_, Form::Root | Form::Part | Form::Misspelt) => 0.75,
                _ => 1.0,
            };
            credence * question.keywords[clue.lead.keyword].emphasis
        });
        if n_found < self.enough {
            return None;
        }

        let [mut shown, mut together, mut by_role @ ..] =
            [const { (0.0, 0..0) }; 2 + ENTRY_ROLES.len()];
        for entry in chunks(clues, turn.clone(), Clue::shares_entry)
            .filter(|entry| clues[entry.start].is_own)
        {
            let (role, own) = (clues[entry.start].role, &clues[entry.clone()]);
            let strength = own.iter().map(Clue::strength).sum::<f32>();
            let coverage = mix.together
                * own.iter().map(|clue| clue.worth).sum::<f32>().powi(mix.together_power);
            let offer = |best: &mut (f32, Range<usize>), value| {
                if value > best.0 {
                    *best = (value, entry.clone());
                }
            };
            // A title is shown beside the snippet anyway.
            let appeal = if role == Role::Title { 0.5 } else { mix.of(role) };
            offer(&mut shown, appeal * (mix.window * strength + coverage));
            for (best, (roles, weight)) in
                by_role.iter_mut().zip(ENTRY_ROLES.iter().zip(mix.entries))
            {
                offer(best, weight * strength * f32::from(roles.contains(&role)));
            }
            offer(&mut together, coverage);
        }
        if shown.1.is_empty() {
            return None;
        }
        if let Some(witnesses) = &mut self.witnesses {
            witnesses.extend(by_role.iter().chain([&together]).flat_map(|best| best.1.clone()));
        }
        let near = self.sum_of_best(clues, window, |clue| {
            mix.weigh(clue) * if clue.turn == number { 1.0 } else { IN_NEIGHBOUR }
        });
        let exchange = self.sum_of_best(clues, turn.clone(), |clue| {
            clue.strength()
                * f32::from(matches!(clue.role, Role::Title | Role::Prompt | Role::LastReply))
        });
        let score = mix.window * near
            + mix.exchange * exchange
            + by_role.iter().map(|best| best.0).sum::<f32>()
            + together.0;
        Some(Grade { score, shown: shown.1, turn })
    }

    /// Adds up each keyword's best value among some of the clues.
    fn sum_of_best(
        &mut self,
        clues: &[Clue<'_>],
        among: Range<usize>,
        measure: impl Fn(&Clue<'_>) -> f32,
    ) -> f32 {
        self.best.fill((0.0, 0));
        for (at, clue) in among.clone().zip(&clues[among]) {
            let (best, value) = (&mut self.best[clue.lead.keyword], measure(clue));
            if value > best.0 {
                *best = (value, at);
            }
        }
        if let Some(witnesses) = &mut self.witnesses {
            witnesses
                .extend(self.best.iter().filter(|&&(value, _)| value > 0.0).map(|&(_, at)| at));
        }
        self.best.iter().map(|&(value, _)| value).sum()
    }
}

impl Grade {
    /// The clues of the entries that are most worth reading: the one to show, and the turn's
    /// first prompt and last reply.
    pub(super) fn passages(&self, clues: &Clues<'_>) -> Vec<Range<usize>> {
        let with_role = |role| {
            chunks(&clues.list, self.turn.clone(), Clue::shares_entry)
                .find(|entry| clues.list[entry.start].role == role)
        };
        let others = [Role::Prompt, Role::LastReply].into_iter().filter_map(with_role);
        others.filter(|entry| *entry != self.shown).chain([self.shown.clone()]).collect()
    }
}

/// Splits some of the clues into runs of those that belong together.
fn chunks<'c, 'a>(
    clues: &'c [Clue<'a>],
    among: Range<usize>,
    together: impl FnMut(&Clue<'a>, &Clue<'a>) -> bool + 'c,
) -> impl Iterator<Item = Range<usize>> {
    let first = among.start;
    clues[among].chunk_by(together).scan(first, |start, chunk| {
        *start += chunk.len();
        Some(*start - chunk.len()..*start)
    })
}
