//! What the postings say of each keyword, and what each keyword weighs.
//!
//! Only live entries that are searched count, so nothing here depends on how the index grew.

use std::ops::ControlFlow;

use foldhash::HashSet;
use rayon::prelude::*;
use sidx_projector::Class;
use sidx_store::{SegmentReader, TermPattern, TextCache, text};
use sidx_transcript::Kind;

use super::{
    keyword::{Form, Keyword, KeywordIx},
    occurrences::Spotter,
    question::{Question, Token},
};
use crate::{
    corpus::{ix::Owner, page::invalid_cursor},
    error::Result,
    queries::search::{
        pager::KeywordRarity,
        searched::{LiveSpan, Searched, SpanCursor, Spans},
        spelling::Spelling,
    },
};

/// A keyword that fewer entries have as it is may be a typo. The transcripts have typos too, not
/// least where the question itself was asked.
const MAX_TYPO_FREQUENCY: usize = 3;

/// Tool output is full of short strings that are no words, so only what was said can respell a
/// keyword with fewer bytes than this.
const MIN_TOOL_TYPO_BYTES: usize = 7;

/// Clustering is counted as if this many more sessions had the keyword once, so that a few entries
/// do not move it.
const PRIOR_OWNERS: usize = 4;

/// A session returns to its subject again and again, while words such as `instead` and `several` are
/// spread evenly. Subjects also have longer names. Each counts by this power.
const SUBJECT_POWER: f32 = 0.3;

/// A longer keyword is no more likely to be a subject.
const SUBJECT_BYTES: usize = 10;

/// One keyword in one entry.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub(super) entry: u32,
    pub(super) keyword: KeywordIx,
    /// The best form that the entry has it in.
    pub(super) form: Form,
    /// About how often the entry has it. Fragments count only if there is nothing better.
    pub(super) frequency: u8,
    /// Whether some term of the entry has the keyword as it was typed.
    pub(super) is_typed: bool,
    /// Whether some term of the entry is the keyword, in a form that [is its own](Form::is_own).
    is_own: bool,
}

pub(super) struct Leads<'q> {
    /// For each segment, in the order of entries and then of keywords.
    by_segment: Vec<Vec<Lead>>,
    pub(super) spotter: Spotter<'q>,
    /// For each keyword, whether so many entries have it that its fragments were not looked up. They
    /// would cost the most, and tell the least.
    is_common: Vec<bool>,
    /// For each keyword, whether an entry with the phrase is sure to have a lead for it.
    is_in_phrase: Vec<bool>,
    n_in_phrase: usize,
    pub(super) rarities: Vec<KeywordRarity>,
    /// For each keyword, its share of the question's weight when it is spelt as typed, and when not.
    shares: Vec<[f32; 2]>,
}

impl<'q> Leads<'q> {
    /// `rarities` are those that an earlier page had for the first keywords. The others are counted.
    pub(super) fn find<'a>(
        searched: &'a Searched<'a>,
        spans: &Spans<'a>,
        question: &'q Question,
        rarities: &[KeywordRarity],
    ) -> Result<Self> {
        let mut leads = Self {
            by_segment: searched.view.reader.segments().map(|_| Vec::new()).collect(),
            spotter: Spotter::new(question),
            is_common: Vec::new(),
            is_in_phrase: Vec::new(),
            n_in_phrase: 0,
            rarities: rarities.to_vec(),
            shares: Vec::new(),
        };
        let patterns = question.keywords.iter().map(Keyword::own_pattern).collect();
        leads.look_up(searched, spans, patterns, |_, form| form.is_own())?;

        let is_common: Vec<_> =
            leads.counts().iter().map(|counts| searched.is_common(counts.iter().sum())).collect();
        let all: Vec<_> = question
            .numbered()
            .flat_map(|(nth, keyword)| keyword.inner_patterns(!is_common[nth]))
            .collect();
        let is_covered = |pattern: &&TermPattern| {
            let covers = |other: &TermPattern| {
                !other.at_start && !other.at_end && pattern.text.contains(&other.text)
            };
            all.iter().any(|other| other != *pattern && covers(other))
        };
        let patterns = all.iter().filter(|pattern| !is_covered(pattern)).cloned().collect();
        leads.look_up(searched, spans, patterns, |nth, form| {
            form == Form::Joined || (form.is_fragment() && !is_common[nth])
        })?;
        leads.is_common = is_common;
        let is_in_phrase =
            |(nth, _)| leads.is_complete(nth) || question.inside_phrase.contains(&nth);
        leads.is_in_phrase = question.numbered().map(is_in_phrase).collect();
        leads.n_in_phrase = leads.is_in_phrase.iter().filter(|&&is_in| is_in).count();

        leads.drop_what_is_only_secret(searched, |form| form != Form::Misspelt)?;
        leads.respell(searched, spans)?;
        leads.drop_what_is_only_secret(searched, |form| form == Form::Misspelt)?;
        if rarities.len() < question.keywords.len() {
            let counted = leads.count_rarities(searched, spans);
            leads.rarities.extend(&counted[rarities.len()..]);
        } else if rarities.len() > question.keywords.len() {
            return Err(invalid_cursor());
        }
        leads.shares = shares(question, &leads.rarities);
        Ok(leads)
    }

    /// Adds the leads of the terms that match `patterns`, in the forms that `is_wanted` accepts.
    fn look_up<'a>(
        &mut self,
        searched: &'a Searched<'a>,
        spans: &Spans<'a>,
        patterns: HashSet<TermPattern>,
        is_wanted: impl Fn(KeywordIx, Form) -> bool + Sync,
    ) -> Result<()> {
        let (spotter, patterns) = (&self.spotter, Vec::from_iter(patterns));
        let found = spans.by_segment(searched.view, |segment, spans| {
            let forms_in = |term: &str, forms: &mut Vec<_>| {
                forms.extend(spotter.forms_in(term).filter(|&(nth, form)| is_wanted(nth, form)));
            };
            Lookup { searched, question: spotter.question, segment, spans }
                .leads(&patterns, forms_in)
        })?;
        self.add(found);
        Ok(())
    }

    /// Adds leads, which are by segment.
    fn add(&mut self, found: Vec<Vec<Lead>>) {
        self.by_segment.par_iter_mut().zip(found).for_each(|(leads, more)| {
            if leads.is_empty() {
                *leads = more;
            } else if !more.is_empty() {
                leads.extend(more);
                merge(leads);
            }
        });
    }

    /// Whether every entry that has the keyword as a substring has a lead for it.
    pub(super) fn is_complete(&self, nth: KeywordIx) -> bool {
        let keyword = &self.spotter.question.keywords[nth];
        (keyword.is_word() && !self.is_common[nth]) || keyword.text.starts_with(text::stands_alone)
    }

    /// Whether an entry with these leads may have the phrase.
    pub(super) fn may_be_phrase<'l>(&self, leads: impl Iterator<Item = &'l Lead>) -> bool {
        leads.filter(|lead| lead.is_typed && self.is_in_phrase[lead.keyword]).count()
            == self.n_in_phrase
    }

    /// Whether one entry's leads are only a few common keywords, which most logs and files have.
    pub(super) fn are_faint(&self, leads: &[Lead]) -> bool {
        leads.len() < self.is_common.len().div_ceil(2).max(2)
            && leads.iter().all(|lead| self.is_common[lead.keyword])
            && (self.n_in_phrase == 0 || !self.may_be_phrase(leads.iter()))
            && !self.spotter.question.is_pasted
    }

    /// The leads in a span.
    pub(super) fn within(&self, live: &LiveSpan<'_>) -> &[Lead] {
        let all = &self.by_segment[live.segment()];
        let rest = &all[all.partition_point(|lead| lead.entry < live.entries.start)..];
        &rest[..rest.partition_point(|lead| lead.entry < live.entries.end)]
    }

    /// What a keyword in this form is worth, where the whole question is worth 1.
    pub(super) fn worth(&self, keyword: KeywordIx, form: Form) -> f32 {
        self.shares[keyword][usize::from(form == Form::Misspelt)] * form.weight()
    }

    /// For each keyword, the number of leads in each form.
    fn counts(&self) -> Vec<[usize; Form::Whole as usize + 1]> {
        let mut counts = vec![[0; _]; self.spotter.question.keywords.len()];
        self.by_segment
            .iter()
            .flatten()
            .for_each(|lead| counts[lead.keyword][lead.form as usize] += 1);
        counts
    }

    /// A keyword inside a longer term does not count. If it did, a weight would tell whether a guess is
    /// the start of some secret.
    fn count_rarities(&self, searched: &Searched<'_>, spans: &Spans<'_>) -> Vec<KeywordRarity> {
        let mut tallies = vec![Tally::default(); self.spotter.question.keywords.len()];
        for live in spans.by_owner().groups().flatten() {
            for lead in self.within(live) {
                let (tally, is_misspelt) =
                    (&mut tallies[lead.keyword], lead.form == Form::Misspelt);
                tally.is_found |= !is_misspelt;
                if lead.is_own || is_misspelt {
                    *if is_misspelt { &mut tally.n_misspelt } else { &mut tally.n_own } += 1;
                    tally.n_owners +=
                        usize::from(tally.last.replace(live.owner) != Some(live.owner));
                }
            }
        }
        let rarity = |Tally { is_found, n_own, n_misspelt, n_owners, .. }| {
            let per_owner =
                (n_own + n_misspelt + PRIOR_OWNERS) as f32 / (n_owners + PRIOR_OWNERS) as f32;
            KeywordRarity {
                own: is_found.then(|| searched.rarity(n_own)),
                respelt: (n_misspelt > 0).then(|| searched.rarity(n_misspelt)),
                clustering: (per_owner.log2() * 2.0).round() as u8,
            }
        };
        tallies.into_iter().map(rarity).collect()
    }

    /// Adds the leads of the terms that rare keywords may have been meant as.
    fn respell<'a>(&mut self, searched: &'a Searched<'a>, spans: &Spans<'a>) -> Result<()> {
        let (question, counts) = (self.spotter.question, self.counts());
        let doubtful: Vec<_> = question
            .numbered()
            .filter(|&(nth, keyword)| {
                keyword.is_word() && counts[nth][Form::Whole as usize] <= MAX_TYPO_FREQUENCY
            })
            .filter_map(|(nth, keyword)| Some((nth, Spelling::of(&keyword.text)?)))
            .collect();
        if doubtful.is_empty() {
            return Ok(());
        }
        let found = spans.by_segment(searched.view, |segment, spans| {
            let (mut leads, mut terms) = (Vec::new(), Vec::new());
            for (nth, spelling) in &doubtful {
                let forms_in = |term: &str, forms: &mut Vec<_>| {
                    if spelling.may_mean(term)
                        && question.keywords[*nth].form_in(term) < Some(Form::Misspelt)
                    {
                        forms.push((*nth, Form::Misspelt));
                        terms.push((term.to_owned(), *nth));
                    }
                };
                leads.extend(
                    Lookup { searched, question, segment, spans }
                        .leads(&spelling.patterns(), forms_in)?,
                );
            }
            Ok((leads, terms))
        })?;
        let (more, terms): (_, Vec<_>) = found.into_iter().unzip();
        self.add(more);
        for (term, keyword) in terms.into_iter().flatten() {
            let keywords = self.spotter.respellings.entry(term).or_default();
            keywords.extend((!keywords.contains(&keyword)).then_some(keyword));
        }
        Ok(())
    }

    /// The terms of secrets are indexed too. If a guess that is only in a secret counted as found,
    /// it would change the weights of the other keywords, and a guarded query would see that.
    fn drop_what_is_only_secret(
        &mut self,
        searched: &Searched<'_>,
        is_meant: impl Fn(Form) -> bool,
    ) -> Result<()> {
        let Some(guard) = searched.view.guard() else { return Ok(()) };
        let mut is_clear = vec![false; self.spotter.question.keywords.len()];
        let mut texts = TextCache::default();
        // What was said is in smaller blocks, and usually settles it.
        for is_tools_turn in [false, true] {
            for (segment, leads) in searched.view.reader.segments().zip(&self.by_segment) {
                for lead in leads.iter().filter(|lead| is_meant(lead.form)) {
                    if is_clear[lead.keyword]
                        || is_tool_text(segment.traits()?(lead.entry).class) != is_tools_turn
                    {
                        continue;
                    }
                    searched.view.check_cancel()?;
                    for found in texts.with_text(segment, lead.entry, |text| {
                        self.spotter.occurrences(text, Some(guard))
                    })? {
                        if let (Token::Keyword(keyword), true) = (found.token, is_meant(found.form))
                        {
                            is_clear[keyword] = true;
                        }
                    }
                }
            }
        }
        for leads in &mut self.by_segment {
            leads.retain(|lead| is_clear[lead.keyword] || !is_meant(lead.form));
        }
        Ok(())
    }
}

/// The leads of one keyword, counted.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// Whether any has it as it was spelt.
    is_found: bool,
    n_own: usize,
    n_misspelt: usize,
    n_owners: usize,
    last: Option<Owner>,
}

/// A keyword that is nowhere weighs nothing, and a respelling never more than the word as typed.
fn shares(question: &Question, rarities: &[KeywordRarity]) -> Vec<[f32; 2]> {
    let weights = question.keywords.iter().zip(rarities).map(|(keyword, rarity)| {
        let clustering = (f32::from(rarity.clustering) / 2.0).exp2();
        let subject =
            (clustering * keyword.text.len().min(SUBJECT_BYTES) as f32).powf(SUBJECT_POWER);
        let [own, respelt] = [rarity.own.or(rarity.respelt), rarity.respelt].map(|rarity| {
            rarity.map_or(0.0, |rarity| rarity.weight() * subject * keyword.emphasis)
        });
        [own, respelt.min(own)]
    });
    let total = weights.clone().map(|[own, _]| own).sum::<f32>().max(f32::MIN_POSITIVE);
    weights.map(|weights| weights.map(|weight| weight / total)).collect()
}

fn is_tool_text(class: u8) -> bool {
    Class(class).kind() >= Kind::ToolCall
}

/// Reads one segment's postings.
struct Lookup<'l, 'a> {
    searched: &'a Searched<'a>,
    question: &'l Question,
    segment: SegmentReader<'a>,
    spans: SpanCursor<'l, 'a>,
}

impl Lookup<'_, '_> {
    /// The leads of the terms that match `patterns`. `forms_in` lists the keywords in a term.
    fn leads(
        mut self,
        patterns: &[TermPattern],
        mut forms_in: impl FnMut(&str, &mut Vec<(KeywordIx, Form)>),
    ) -> Result<Vec<Lead>> {
        let (mut all, mut forms) = (Vec::new(), Vec::new());
        let _ = self.segment.terms(patterns, |term| {
            forms_in(term.text, &mut forms);
            for (keyword, form) in forms.drain(..) {
                let is_typed = term.text.contains(&self.question.keywords[keyword].text);
                term.postings(|posting| {
                    all.push(Lead {
                        entry: posting.entry,
                        keyword,
                        form,
                        frequency: posting.frequency,
                        is_typed,
                        is_own: form.is_own(),
                    });
                })?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if all.is_empty() {
            return Ok(all);
        }
        merge(&mut all);

        let (traits, mut leads) = (self.segment.traits()?, Vec::with_capacity(all.len()));
        for lead in all {
            let class = traits(lead.entry).class;
            let is_chance = lead.form == Form::Misspelt
                && is_tool_text(class)
                && self.question.keywords[lead.keyword].text.len() < MIN_TOOL_TYPO_BYTES;
            if let Some(live) = self.spans.seek(lead.entry)
                && !is_chance
                && self.searched.admits(&live.span, lead.entry, class)?
            {
                leads.push(lead);
            }
        }
        Ok(leads)
    }
}

/// Sorts leads, and makes one of all that are of the same keyword in the same entry.
fn merge(leads: &mut Vec<Lead>) {
    // One number compares faster than the three that it is made of.
    leads.sort_by_key(|lead| {
        u64::from(lead.entry) << 32
            | (lead.keyword.get() as u64) << 8
            | u64::from(!(lead.form as u8))
    });
    leads.dedup_by(|lesser, best| {
        let is_same = (lesser.entry, lesser.keyword) == (best.entry, best.keyword);
        if is_same && lesser.form.is_fragment() == best.form.is_fragment() {
            best.frequency = best.frequency.saturating_add(lesser.frequency);
        }
        best.is_typed |= is_same && lesser.is_typed;
        best.is_own |= is_same && lesser.is_own;
        is_same
    });
}
