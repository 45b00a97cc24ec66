//! A program at any stage after its source, and its form as a binary.
//!
//! It always holds portable IR: clang's bitcode, before the builtins are linked. An executable's `Unit` is stored
//! too, as a shortcut that only the compiler build that wrote it takes.

use std::sync::Arc;

use cruller_llvm::on_big_stack;
use inkwell::context::Context;
use inkwell::module::Module;

use super::{Environment, pipeline};
use crate::binary::{self, Container, Tag};
use crate::cache::{Cache, Key, build_id};
use crate::diagnostics::Log;
use crate::dump::llvm_text;
use crate::records::findings::Checks;
use crate::unit::{self, OptLevel, Unit};
use crate::{Dump, Error, ProgramKind, frontend, instrument, runner};

/// Two bytes: the indices in `KINDS` and `LEVELS`.
const KIND: Tag = *b"KIND";
const BITCODE: Tag = *b"LLVM";
/// The compiler's build id, then the Unit.
const UNIT: Tag = *b"UNIT";

const KINDS: [ProgramKind; 3] = [ProgramKind::Object, ProgramKind::Library, ProgramKind::Executable];
const LEVELS: [OptLevel; 2] = [OptLevel::Light, OptLevel::Full];

type Loadable = (Arc<Unit>, Option<(Arc<Cache>, Key)>);

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Program {
    kind: ProgramKind,
    pub(crate) level: OptLevel,
    pub(crate) bitcode: Arc<[u8]>,
    unit: Option<Arc<Unit>>,
    /// Whether the application gave it as a binary or as LLVM input.
    pub(crate) is_binary: bool,
}

impl Program {
    pub(crate) fn new(kind: ProgramKind, level: OptLevel, module: &Module) -> Program {
        Program { kind, level, bitcode: cruller_llvm::bitcode::write(module).into(), unit: None, is_binary: false }
    }

    pub(crate) fn with_unit(self, unit: Unit) -> Program {
        Program { unit: Some(Arc::new(unit)), ..self }
    }

    pub(crate) fn piece(&self) -> frontend::Piece<'_> {
        frontend::Piece { bitcode: &self.bitcode, is_binary: self.is_binary }
    }

    pub fn kind(&self) -> ProgramKind {
        self.kind
    }

    /// An executable's code. One from another build's binary has none until [`rebuild`](crate::rebuild).
    pub fn unit(&self) -> Option<&Arc<Unit>> {
        self.unit.as_ref()
    }

    /// Identifies the Unit that this program has or would have.
    pub fn key(&self) -> Key {
        let checks = self.unit.as_ref().map_or_else(Checks::default, |unit| unit.findings.checks);
        Key::builder("unit").bytes(&self.bitcode).value(&(self.level, checks)).finish()
    }

    /// What a device loads: an executable's Unit once instrumented, with the disk cache and the Unit's key in it.
    pub fn to_load(&self, environment: &Environment) -> Option<Loadable> {
        let (unit, key) =
            instrument::apply(&environment.instruments, self.unit.as_ref()?, self.key(), &environment.dump);
        Some((unit, environment.cache.clone().map(|cache| (cache, key))))
    }

    /// The same executable with the environment's checks in its code. Optimisation has hidden faults from its own Unit,
    /// so this lowers another from the portable IR. The result is only for loading.
    pub fn checked(&self, environment: &Environment) -> Result<Program, Error> {
        let mut unit = self.lower_again(environment.checks, |_| ())?;
        on_big_stack(|| runner::run(&[instrument::ADD_CHECKS], &mut unit, &environment.dump, Some(&"the program")))?;
        Ok(self.clone().with_unit(unit))
    }

    /// The LLVM IR from which an executable's Unit is lowered, as text.
    pub fn optimised_llvm(&self) -> Result<String, Error> {
        let mut text = String::new();
        self.lower_again(Checks::default(), |module| text = llvm_text(module))?;
        Ok(text)
    }

    fn lower_again(&self, checks: Checks, inspect: impl FnOnce(&Module)) -> Result<Unit, Error> {
        on_big_stack(|| {
            let context = Context::create();
            let module = frontend::link(&context, &[self.piece()])?;
            pipeline::make_unit(&module, self.level, checks, &mut Log::default(), &Dump::default(), inspect)
                .map_err(|error| error.into_cause().during("the program does not build"))
        })?
    }

    pub fn to_binary(&self) -> Vec<u8> {
        let kind = [self.kind as u8, self.level as u8];
        let stored = |unit: &Unit| postcard::to_extend(unit, build_id().0.to_vec()).expect("a Unit serialises");
        let unit = self.unit.as_deref().map(stored);
        let mut sections = vec![(KIND, &kind[..]), (BITCODE, &self.bitcode[..])];
        sections.extend(unit.as_deref().map(|unit| (UNIT, unit)));
        binary::write(&sections)
    }

    pub fn from_binary(bytes: &[u8]) -> Result<Program, Error> {
        let container = Container::parse(bytes)?;
        let (kind, level) = match container.section(KIND) {
            Some(&[kind, level]) => KINDS.get(usize::from(kind)).zip(LEVELS.get(usize::from(level))),
            _ => None,
        }
        .ok_or_else(|| Error::Invalid("the binary does not say what kind of program it holds".into()))?;
        let bitcode = container.section(BITCODE).ok_or_else(|| Error::Invalid("the binary holds no code".into()))?;
        let unit = container.section(UNIT).and_then(|section| section.strip_prefix(&build_id().0));
        let unit = unit
            .map(postcard::from_bytes)
            .transpose()
            .map_err(|_| Error::Invalid("the binary's compiled code is damaged".into()))?;
        unit.iter()
            .try_for_each(unit::verify)
            .map_err(|why| Error::Invalid(format!("the binary's code is invalid: {why}")))?;
        Ok(Program { kind: *kind, level: *level, bitcode: bitcode.into(), unit: unit.map(Arc::new), is_binary: true })
    }

    /// An object from LLVM bitcode or text for the `spir64` target.
    pub fn from_llvm(bytes: &[u8]) -> Result<Program, Error> {
        on_big_stack(|| {
            let context = Context::create();
            let module = frontend::read_foreign(&context, bytes)?;
            Ok(Program { is_binary: true, ..Program::new(ProgramKind::Object, OptLevel::Full, &module) })
        })?
    }
}
