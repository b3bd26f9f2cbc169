//! Stages that do not fit together.

use super::Case;
use crate::check::finding::Finding;
use crate::command::Call;
use crate::text::pattern;

pub fn all(case: &Case, findings: &mut Vec<Finding>) {
    findings.extend(case.calls_of(&["uniq"]).filter_map(|uniq| unsorted(uniq, case)));
    for call in case.calls_of(&["head", "tail"]) {
        findings.extend(only_header(call, case).or_else(|| wrong_end(call, case)));
    }
    for redirect in case.line.redirects.iter().filter(|redirect| case.line.empties_its_input(redirect)) {
        findings.push(Finding::wrong("empties-input", format!("> empties {} before it is read", redirect.target.text)));
    }
}

fn unsorted(uniq: &Call, case: &Case) -> Option<Finding> {
    let is_sorted =
        |call: &Call| call.is_any(&["sort", "ls", "comm", "seq"]) || call.argument_text().contains("sorted");
    // With no request, a file given to uniq may well be sorted already.
    let is_deliberate = case.asks(pattern!(r"adjacent|consecutive|successive|in a row|\bsorted|runs of"))
        || case.request.is_none() && uniq.piped_from.is_none() && !uniq.args.has_any(&["-c"]);
    if is_deliberate
        || case.line.upstream(uniq).chain([uniq]).any(is_sorted)
        || uniq.args.operands.iter().any(|word| word.expands)
    {
        return None;
    }
    let finding = Finding::wrong("uniq-unsorted", "uniq compares only neighbouring lines, so its input must be sorted");
    let compares_whole_lines = !uniq.args.has_any(&["-f", "-s", "-i", "-w"]);
    let span = uniq.span().filter(|_| compares_whole_lines && uniq.wrapper.is_none());
    let mended = match uniq.args.operands.as_slice() {
        [] if uniq.piped_from.is_some() => span.clone().map(|span| format!("sort | {}", &case.text[span])),
        [file] => {
            let rest: Vec<&str> =
                uniq.words.iter().filter(|word| *word != file).map(|word| word.raw.as_str()).collect();
            Some(format!("sort {} | {}", file.raw, rest.join(" ")))
        }
        _ => None,
    };
    Some(finding.fixed_by(
        span.filter(|_| mended.is_some()),
        mended.unwrap_or_default(),
        "sorted the lines before uniq",
    ))
}

fn only_header(head: &Call, case: &Case) -> Option<Finding> {
    let ps = case.line.upstream(head).next().filter(|source| source.program == "ps" && head.program == "head")?;
    let has_no_header =
        pattern!(r"--no-head|(^| )[a-z]*h[a-z]*( |$)|o \S+=( |$)|(^| )-h").is_match(&ps.argument_text());
    let takes_one = pattern!(r"^(-n ?1|-1|--lines=1)$").is_match(&head.argument_text());
    (takes_one && !has_no_header && !case.asks(pattern!(r"header|column"))).then(|| {
        Finding::wrong("only-header", "the first line of ps is its header").fixed_by(
            head.span(),
            "head -n 2",
            "kept the line after the header of ps",
        )
    })
}

/// The largest asked for and the smallest kept, or the like.
fn wrong_end(end: &Call, case: &Case) -> Option<Finding> {
    let wants_high = case.asks(pattern!(r"\b(largest|biggest|highest|longest|heaviest|newest|latest|most)\b"));
    // The oldest file has the lowest time, and the oldest person the highest age.
    let wants_low = case
        .asks(pattern!(r"\b(smallest|lowest|shortest|earliest|least|fewest|oldest( \w+)? (files?|logs?|folders?))\b"));
    let order =
        case.line.upstream(end).next().filter(|_| wants_high != wants_low && !end.argument_text().contains(['+']))?;
    let is_descending = match &*order.program {
        "sort" => {
            order.args.has_any(&["-r", "--reverse"])
                || order.args.values(&["-k", "--key"]).next().is_some_and(|key| key.text.contains('r'))
        }
        "ls" if order.args.has_any(&["-S", "-t"]) => !order.args.has_any(&["-r", "--reverse"]),
        "ps" => order.args.values(&["--sort"]).next().filter(|key| !key.text.contains(['t']))?.text.starts_with('-'),
        _ => return None,
    };
    let keeps_high = is_descending == (end.program == "head");
    let (kept, wanted) = if keeps_high { ("top", "bottom") } else { ("bottom", "top") };
    (keeps_high != wants_high).then(|| {
        Finding::wrong(
            "wrong-end",
            format!("this keeps the {kept} of the ranking, and the request is for the {wanted}"),
        )
    })
}
