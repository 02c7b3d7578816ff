//! Compiles the patterns within a memory limit.

use anyhow::{Error, Result};
use regex_automata::meta::{self, Regex};
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_syntax::hir::Hir;

use super::chunk_strategy::{ChunkStrategy, extract_required_suffixes, has_single_letter_prefix};
use super::counted_text::CountedText;
use super::options::PatternOptions;
use super::parse::{ParsedPattern, parse_pattern};
use super::repeated_class::RepeatedClass;
use super::rewrite::{MAX_GROUP_COUNT, remove_assertions, remove_separators};
use super::scratch::ScratchPool;
use super::token_finder::TokenFinder;
use super::union_dfa::UnionDfa;
use crate::memory::{MemoryLimitError, MemoryPlan, MemoryReservation};

/// Up to this many patterns have separate lazy DFAs. More would take too much time and memory,
/// so they share a [`UnionDfa`].
const MAX_SEPARATE_DFA_PATTERNS: usize = 4;

/// The limit if the auxiliary pool is smaller. It fits in the allowance on top of `--memory`.
const MIN_MEMORY_LIMIT: usize = 8 << 20;

/// The heap bytes of a regex that `Regex::memory_usage` omits.
const REGEX_OVERHEAD_BYTES: usize = 8 << 10;

/// The capacity of the bounded backtracker's visited set.
const BACKTRACKER_BYTES: usize = 256 << 10;

/// Forward, reverse, and reverse from an inner literal.
const DFAS_PER_REGEX: usize = 3;

/// Patterns whose NFA is larger get no candidate regex, which would compile them a second time.
const MAX_CANDIDATE_NFA_BYTES: usize = 512 << 10;

pub struct CompiledPattern {
    pub regex: Regex,
    pub counted_text: CountedText,
}

pub struct CompiledPatterns {
    pub patterns: Vec<CompiledPattern>,
    pub union_dfa: Option<UnionDfa>,
    pub chunk_strategy: ChunkStrategy,
    pub repeated_class: Option<RepeatedClass>,
    pub token_finder: TokenFinder,
    pub scratch_pool: ScratchPool,
    _reservation: MemoryReservation,
}

impl CompiledPatterns {
    pub fn compile(
        sources: &[impl AsRef<str>],
        options: &PatternOptions,
        memory_plan: &MemoryPlan,
    ) -> Result<Self> {
        let mut parsed_patterns = Vec::new();
        for source in sources {
            let mut parsed = parse_pattern(source.as_ref(), options.smart_case)?;
            parsed.hir = remove_separators(&parsed.hir, options);
            parsed_patterns.push(parsed);
        }

        let mut compiler = Compiler::new(&parsed_patterns, memory_plan)?;
        let patterns = compiler.compile_patterns()?;
        let union_dfa = compiler.compile_union_dfa(&patterns)?;
        let chunk_strategy = compiler.choose_chunk_strategy(&patterns, options);

        let scratch_count = memory_plan.threads.min(compiler.compute_max_scratch_count());
        let regex_cache_count = if union_dfa.is_some() { 1 } else { patterns.len() };
        let total_bytes = compiler.shared_bytes + scratch_count * compiler.scratch_bytes;
        let mut reservation = memory_plan.auxiliary_pool.create_reservation("--pattern");
        reservation.grow(total_bytes.min(memory_plan.auxiliary_pool.available_bytes()));

        let repeated_class = match &parsed_patterns[..] {
            [parsed] => RepeatedClass::from_hir(&parsed.hir).filter(|class| {
                !(class.has_non_ascii_members && options.has_non_ascii_separator_byte())
            }),
            _ => None,
        };
        Ok(CompiledPatterns {
            patterns,
            union_dfa,
            chunk_strategy,
            repeated_class,
            token_finder: TokenFinder::new(options),
            scratch_pool: ScratchPool::new(scratch_count, regex_cache_count),
            _reservation: reservation,
        })
    }
}

/// Builds the automata, and adds up their memory.
struct Compiler<'a> {
    parsed_patterns: &'a [ParsedPattern],
    /// The forward NFA of all patterns. The cache sizes are derived from its size.
    union_nfa: NFA,
    has_separate_dfas: bool,
    dfa_cache_bytes: usize,
    limit_bytes: usize,
    /// The size of the automata, which all threads share.
    shared_bytes: usize,
    /// The maximum size of one scratch.
    scratch_bytes: usize,
}

impl<'a> Compiler<'a> {
    fn new(parsed_patterns: &'a [ParsedPattern], memory_plan: &MemoryPlan) -> Result<Self> {
        let pool_bytes = memory_plan.auxiliary_pool.limit();
        let limit_bytes = pool_bytes.max(MIN_MEMORY_LIMIT);
        let config = thompson::Config::new()
            .utf8(false)
            .which_captures(WhichCaptures::None)
            .nfa_size_limit(Some(limit_bytes / 2));
        let hirs: Vec<&Hir> = parsed_patterns.iter().map(|parsed| &parsed.hir).collect();
        let union_nfa = match thompson::Compiler::new().configure(config).build_many_from_hir(&hirs)
        {
            Ok(nfa) => nfa,
            // The regexes would need as much again.
            Err(error) if error.size_limit().is_some() => {
                return Err(create_limit_error(limit_bytes + 1, limit_bytes));
            }
            Err(error) => return Err(error.into()),
        };
        // A DFA cache must hold several sets of NFA states, and the reverse NFA is the larger.
        let bytes_per_thread = (pool_bytes / memory_plan.threads / 16).max(256 << 10);
        Ok(Compiler {
            parsed_patterns,
            has_separate_dfas: parsed_patterns.len() <= MAX_SEPARATE_DFA_PATTERNS,
            dfa_cache_bytes: (bytes_per_thread + 4 * union_nfa.memory_usage()).min(2 << 20),
            limit_bytes,
            shared_bytes: union_nfa.memory_usage(),
            scratch_bytes: 0,
            union_nfa,
        })
    }

    fn compile_patterns(&mut self) -> Result<Vec<CompiledPattern>> {
        let mut patterns = Vec::new();
        for parsed in self.parsed_patterns {
            let counted_text = CountedText::from_pattern(parsed);
            let captures = match counted_text {
                CountedText::CaptureGroup => WhichCaptures::All,
                _ => WhichCaptures::Implicit,
            };
            let config = self
                .create_regex_config()
                .which_captures(captures)
                .hybrid(self.has_separate_dfas)
                .onepass(self.has_separate_dfas);
            let regex = Regex::builder()
                .configure(config)
                .build_from_hir(&parsed.hir)
                .map_err(|_| create_limit_error(self.limit_bytes + 1, self.limit_bytes))?;
            self.add_memory(
                regex.memory_usage() + REGEX_OVERHEAD_BYTES + counted_text.heap_bytes(),
                0,
            )?;
            patterns.push(CompiledPattern { regex, counted_text });
        }
        if self.has_separate_dfas {
            self.add_memory(0, self.estimate_cache_bytes(patterns.len()))?;
        }
        Ok(patterns)
    }

    fn compile_union_dfa(&mut self, patterns: &[CompiledPattern]) -> Result<Option<UnionDfa>> {
        if self.has_separate_dfas {
            return Ok(None);
        }
        let union_dfa = UnionDfa::build(self.union_nfa.clone())?;
        // The regexes share one cache. An NFA state takes at least 24 bytes.
        let max_regex_bytes = patterns.iter().map(|pattern| pattern.regex.memory_usage()).max();
        let pikevm_bytes = self.estimate_pikevm_bytes(max_regex_bytes.unwrap_or(0) / 24);
        self.add_memory(0, union_dfa.cache_capacity() + BACKTRACKER_BYTES + pikevm_bytes)?;
        Ok(Some(union_dfa))
    }

    fn choose_chunk_strategy(
        &mut self,
        patterns: &[CompiledPattern],
        options: &PatternOptions,
    ) -> ChunkStrategy {
        // A regex could match across such a separator.
        if options.has_non_ascii_separator_byte() {
            return ChunkStrategy::AllTokens;
        }
        if self.parsed_patterns.iter().any(|parsed| has_single_letter_prefix(&parsed.hir)) {
            return ChunkStrategy::AllTokens;
        }
        let has_assertions = self
            .parsed_patterns
            .iter()
            .any(|parsed| !parsed.hir.properties().look_set().is_empty());
        let has_prefilters = patterns.iter().all(|pattern| pattern.regex.is_accelerated());
        if self.has_separate_dfas && has_prefilters && !has_assertions {
            return ChunkStrategy::WholeChunk;
        }
        match self.compile_candidate_regex() {
            Some(regex) => ChunkStrategy::CandidateTokens(regex),
            None => ChunkStrategy::AllTokens,
        }
    }

    /// Returns `None` if the regex has no literal prefilter, or exceeds the memory limit.
    fn compile_candidate_regex(&mut self) -> Option<Regex> {
        if self.union_nfa.memory_usage() > MAX_CANDIDATE_NFA_BYTES {
            return None;
        }
        let branches = self.parsed_patterns.iter().map(|parsed| remove_assertions(&parsed.hir));
        let union = Hir::alternation(branches.collect());
        let config =
            self.create_regex_config().which_captures(WhichCaptures::Implicit).onepass(false);
        let build_with_prefilter = |hir: &Hir| {
            let regex = Regex::builder().configure(config.clone()).build_from_hir(hir).ok()?;
            Some(regex).filter(Regex::is_accelerated)
        };
        // The engine cannot use the suffix of `\w+ing`, which may also occur inside a match.
        let regex = build_with_prefilter(&union)
            .or_else(|| build_with_prefilter(&extract_required_suffixes(&union)?))?;
        let regex_bytes = regex.memory_usage() + REGEX_OVERHEAD_BYTES;
        self.add_memory(regex_bytes, self.estimate_cache_bytes(1)).ok()?;
        Some(regex)
    }

    fn create_regex_config(&self) -> meta::Config {
        meta::Config::new()
            .utf8_empty(false)
            .nfa_size_limit(Some(self.limit_bytes / 2))
            .hybrid_cache_capacity(self.dfa_cache_bytes)
            .dfa(false)
    }

    /// The caches of `regex_count` regexes with lazy DFAs that together hold all the patterns.
    fn estimate_cache_bytes(&self, regex_count: usize) -> usize {
        regex_count * (DFAS_PER_REGEX * self.dfa_cache_bytes + BACKTRACKER_BYTES)
            + self.estimate_pikevm_bytes(self.union_nfa.states().len())
    }

    /// A PikeVM has two state sets. Each takes 8 bytes per state, and 16 more for each group.
    fn estimate_pikevm_bytes(&self, state_count: usize) -> usize {
        let has_word_group = self.parsed_patterns.iter().any(|parsed| parsed.has_word_group);
        let group_count = if has_word_group { MAX_GROUP_COUNT } else { 1 };
        2 * state_count * (8 + 16 * group_count)
    }

    /// Adds nothing and fails if the automata and one scratch would exceed the limit.
    fn add_memory(&mut self, shared_bytes: usize, scratch_bytes: usize) -> Result<()> {
        let required_bytes = self.shared_bytes + shared_bytes + self.scratch_bytes + scratch_bytes;
        if required_bytes > self.limit_bytes {
            return Err(create_limit_error(required_bytes, self.limit_bytes));
        }
        self.shared_bytes += shared_bytes;
        self.scratch_bytes += scratch_bytes;
        Ok(())
    }

    /// Scratches after the first only add speed, so they take at most half of the unused limit.
    fn compute_max_scratch_count(&self) -> usize {
        let unused_bytes = self.limit_bytes - self.shared_bytes - self.scratch_bytes;
        1 + unused_bytes / 2 / self.scratch_bytes.max(1)
    }
}

fn create_limit_error(required_bytes: usize, limit_bytes: usize) -> Error {
    MemoryLimitError { consumer: "--pattern", required_bytes, limit_bytes }.into()
}
