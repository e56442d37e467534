//! From bytes to a [`Module`].

use super::{Block, Error, Function, Module, Operands, verify};
use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader};
use rspirv::grammar::reflect::is_block_terminator;
use rspirv::spirv::{MAGIC_NUMBER, Op};
use std::ops::Range;

const HEADER_WORDS: usize = 5;
/// Far above what any driver takes, and low enough that new ids cannot overflow.
const MAX_BOUND: u32 = 1 << 30;

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

impl Module {
    /// Parses a binary, and checks as much as analysing and rewriting rely on.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let big_endian = bytes.starts_with(&MAGIC_NUMBER.to_be_bytes());
        let decode = if big_endian {
            u32::from_be_bytes
        } else {
            u32::from_le_bytes
        };
        let (whole, rest) = bytes.as_chunks();
        let words: Vec<u32> = whole.iter().copied().map(decode).collect();
        match words[..] {
            [magic, ..] if magic != MAGIC_NUMBER => return Err(Error::Magic(magic)),
            _ if words.len() < HEADER_WORDS => {
                return Err(Error::Truncated("it ends in the header"));
            }
            _ if !rest.is_empty() => return Err(Error::Truncated("it ends inside a word")),
            [_, _, _, bound, ..] if bound > MAX_BOUND => {
                return Err(Error::Invalid(format!("the id bound {bound} is too large")));
            }
            _ => {}
        }
        let mut instructions = parse(&words)?.into_iter();
        let (mut globals, mut functions) = (Vec::new(), Vec::new());
        while let Some((each, place)) = instructions.next() {
            match each.op() {
                Op::Function => functions.push(function(each, place.start, &mut instructions)?),
                _ => globals.push((each, place)),
            }
        }
        let module = Self::new(words, big_endian, globals, functions);
        verify::module(&module)?;
        Ok(module)
    }
}

type Placed = (Instruction, Range<usize>);

fn parse(words: &[u32]) -> Result<Vec<Placed>, Error> {
    let mut parsed = words[..HEADER_WORDS].to_vec();
    let (mut places, mut word) = (Vec::new(), HEADER_WORDS);
    while let Some(first) = words.get(word) {
        let (place, opcode) = (word..word + (first >> 16) as usize, first & 0xffff);
        let own =
            (words.get(place.clone())).ok_or(Error::Truncated("it ends inside an instruction"))?;
        match (Op::from_u32(opcode), own) {
            (_, []) => {
                return Err(Error::Invalid(format!(
                    "the instruction at word {word} has no length"
                )));
            }
            (None, _) => return Err(Error::UnknownOpcode { word, opcode }),
            // rspirv fails or panics on some operations. Only the arithmetic ones are looked into.
            (Some(Op::SpecConstantOp), [_, result_type, result, operation, operands @ ..])
                if !Op::from_u32(*operation).is_some_and(super::hoist::is_arithmetic) =>
            {
                let first = &operands[..operands.len().min(1)];
                let start = (3 + first.len() as u32) << 16 | Op::SpecConstantComposite as u32;
                parsed.extend([start, *result_type, *result].iter().chain(first));
            }
            _ => parsed.extend(own),
        }
        word = place.end;
        places.push(place);
    }
    let mut collected = Collector(Vec::with_capacity(places.len()));
    parse_words(&parsed, &mut collected).map_err(|cause| Error::Invalid(cause.to_string()))?;
    Ok(collected.0.into_iter().zip(places).collect())
}

/// rspirv's own loader refuses debug information outside functions.
struct Collector(Vec<Instruction>);

impl Consumer for Collector {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}

fn function(
    definition: Instruction,
    start: usize,
    rest: &mut impl Iterator<Item = Placed>,
) -> Result<Function, Error> {
    let (mut parameters, mut blocks) = (Vec::new(), Vec::new());
    let mut open: Option<Block> = None;
    for (each, place) in rest {
        match (each.op(), &mut open) {
            (Op::FunctionEnd, None) => {
                let (name, words) = (String::new(), start..place.end);
                return Ok(Function {
                    name,
                    definition,
                    parameters,
                    blocks,
                    words,
                });
            }
            (Op::FunctionParameter, None) if blocks.is_empty() => parameters.push(each),
            (Op::Label, None) => open = Some(Block::jump(each.result(), 0)),
            (Op::Line | Op::NoLine, None) => {}
            (Op::Label | Op::Function | Op::FunctionParameter | Op::FunctionEnd, _) | (_, None) => {
                let (name, word) = (each.class.opname, place.start);
                return Err(Error::Invalid(format!(
                    "Op{name} at word {word} is out of place"
                )));
            }
            (Op::Phi, Some(block)) => block.phis.push(each),
            (Op::LoopMerge | Op::SelectionMerge, Some(block)) => block.merge = Some(each),
            (op, Some(block)) if is_block_terminator(op) => {
                block.terminator = each;
                blocks.extend(open.take());
            }
            (_, Some(block)) => block.body.push(each),
        }
    }
    Err(Error::Truncated("it ends inside a function"))
}
