//! Makes LLVM modules: from OpenCL C through clang, from LLVM's own formats, and by linking others.

mod arguments;
mod depth;
mod expansion;
mod files;
mod initialisers;
pub mod marks;
mod modules;
mod prelude;
mod source;

use cruller_llvm::clang::{self, Entry, Initialiser, Source, Token};
use inkwell::context::Context;
use inkwell::module::Module;

use crate::diagnostics::{BuildError, Log};
use crate::{Error, Options, ProgramKind};
use depth::Depth;
use expansion::Expansion;
pub use files::{Files, Header, Inputs};
use initialisers::Initialisers;
pub use modules::{Piece, link, read_foreign, verify};

/// What a device offers to the programs that are built for it.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Offer {
    /// Such as `cl_khr_fp64`. Each is defined as a macro.
    pub extensions: Vec<String>,
    /// OpenCL C 3.0's optional features, such as `__opencl_c_images`.
    pub features: Vec<String>,
    /// Further macros, as `NAME` or `NAME=VALUE`, such as `__IMAGE_SUPPORT__`.
    pub macros: Vec<String>,
}

/// What diagnostics call the source, unless `-s` names it.
const SOURCE_NAME: &str = "program.cl";

/// Compiles OpenCL C to unoptimised IR in which the builtins are only declared.
pub fn compile<'ctx>(
    context: &'ctx Context,
    offer: &Offer,
    source: &[u8],
    files: &mut Files,
    options: &Options,
    kind: ProgramKind,
    log: &mut Log,
) -> Result<Module<'ctx>, BuildError> {
    let source = source::clean(source).map_err(|error| error.reworded(|cause| format!("the source {cause}")))?;
    let mut arguments = arguments::for_clang(offer, options);
    files.note_text(&source);
    options.clang.iter().for_each(|option| files.note_text(option));
    let name = options.source_name.as_deref().unwrap_or(SOURCE_NAME);
    let source = Source { name, text: &source, whole_program: kind == ProgramKind::Executable };

    let mut run_clang = |arguments: &[Vec<u8>]| {
        let mut host = Host::new(source.text, files);
        let (module, diagnostics) = clang::compile(context, arguments, source, &mut host)?;
        Ok::<_, Error>((module, diagnostics, host.objection))
    };
    let (mut module, mut diagnostics, mut objection) = run_clang(&arguments)?;
    // Declaring Intel's sub-group functions would slow every build, and a search of the source could miss their use. So
    // they are declared on a second try, if clang's errors name one.
    if module.is_none() && diagnostics.contains("'intel_sub_group_") {
        arguments.extend(["-include", files::INTEL_PRELUDE].map(Vec::from));
        (module, diagnostics, objection) = run_clang(&arguments)?;
    }
    files.refusals().for_each(|refusal| _ = log.error(refusal.clone().into()));
    log.append(&diagnostics);
    let module = module.ok_or_else(|| BuildError::Logged(clangs_error(&diagnostics, objection)))?;
    modules::verify_clangs(&module)?;
    modules::keep_inline_definitions(&module);
    marks::note_options(&module, options);
    Ok(module)
}

/// Why clang made no module: a limit that the host or clang itself has met, or else its first error.
fn clangs_error(diagnostics: &str, objection: String) -> Error {
    let first = diagnostics.lines().find_map(|line| line.split_once("error: ")).map_or(diagnostics, |line| line.1);
    if !objection.is_empty() {
        Error::Limit(objection)
    } else if first.starts_with("bracket nesting level exceeded") {
        Error::Limit(first.into())
    } else {
        Error::Invalid(first.into())
    }
}

struct Host<'a, 'h> {
    source: &'a [u8],
    prelude: Option<Vec<u8>>,
    files: &'a mut Files<'h>,
    depth: Depth,
    expansion: Expansion,
    initialisers: Initialisers,
    /// The limit that stops the compilation, if one does.
    objection: String,
}

impl<'a, 'h> Host<'a, 'h> {
    fn new(source: &'a [u8], files: &'a mut Files<'h>) -> Self {
        let (depth, expansion, initialisers, objection) = Default::default();
        Host { source, prelude: None, files, depth, expansion, initialisers, objection }
    }

    /// Keeps an error's text for as long as clang needs it.
    fn answer(&mut self, verdict: Result<(), Error>) -> Result<(), &str> {
        verdict.map_err(|objection| {
            self.objection = objection.to_string();
            self.objection.as_str()
        })
    }
}

impl clang::Host for Host<'_, '_> {
    fn find(&mut self, path: &[u8]) -> Entry<'_> {
        self.files.find(path)
    }

    fn prelude(&mut self, predefined: &[u8]) -> Option<&[u8]> {
        self.prelude = prelude::shortened(predefined, self.source);
        self.prelude.as_deref()
    }

    fn watch(&mut self, token: Token) -> Result<(), &str> {
        let verdict = if token == Token::Unparsed {
            self.expansion.step()
        } else {
            self.expansion = Expansion::default();
            self.depth.step(token)
        };
        self.answer(verdict)
    }

    fn initialiser(&mut self, initialiser: Initialiser) -> Result<(), &str> {
        let verdict = self.initialisers.add(initialiser);
        self.answer(verdict)
    }
}
