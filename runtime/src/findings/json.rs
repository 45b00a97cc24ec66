//! A finding as a line of `CRULLER_CHECK_LOG`. `docs/debugging.md` lists the fields.

use cruller_backend::gen_ir::Loc;
use cruller_backend::records::findings::{Finding, Side};
use cruller_backend::unit::source::Source;
use serde_json::{Value, json};

pub fn line(source: &Source, kernel: &str, finding: &Finding) -> String {
    let own = json!({
        "kind": finding.check,
        "message": finding.message,
        "kernel": kernel,
        "count": finding.count,
        "variable": finding.variable,
        "size": finding.size,
        "offset": finding.offset,
        "other": finding.other.as_ref().map(|other| side(source, other)),
    });
    format!("{}\n", joined(own, side(source, &finding.side)))
}

fn side(source: &Source, side: &Side) -> Value {
    let call = |(loc, callee): (Loc, &str)| joined(json!({ "function": callee }), place(source, loc));
    let own = json!({
        "action": side.action,
        "global_id": side.global_id,
        "local_id": side.local_id,
        "group_id": side.group_id,
        "calls": Vec::from_iter(source.chain(side.loc, &side.calls).into_iter().map(call)),
    });
    joined(own, place(source, side.loc))
}

fn place(source: &Source, loc: Loc) -> Value {
    json!({ "file": source.file_name(loc), "line": loc.line, "column": loc.column, "source": source.line(loc) })
}

/// The fields of two objects.
fn joined(first: Value, second: Value) -> Value {
    let fields = |value| if let Value::Object(fields) = value { fields } else { Default::default() };
    Value::Object([first, second].into_iter().flat_map(fields).collect())
}
