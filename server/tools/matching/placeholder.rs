//! Catches a comment such as `// ... rest unchanged ...`, which would replace the code that it
//! stands for.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::tools::error::{ToolError, reject};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let opener = r"(?://+|#|/\*+|\{/\*|<!--|--|;+)[ \t(\[]*";
    let dots = r"(?:\.\.\.|(?u:…))";
    let code = r"(?:code|file|functions?|methods?|class|impl|implementation|body|tests?|logic|imports|fields|lines|content)";
    let same = r"(?:unchanged|(?:the )?same|as before|as is|omitted|here)";
    let rest = r"\b(?:rest|remainder|remaining|existing|previous|other|original|unchanged|same|omitted|as before)\b";
    let forms = [
        format!(r"(?:{opener}{dots}|{dots} )[ -~]*{rest}"),
        format!(r"{opener}unchanged[ .)\]*/}}>-]*$"),
        format!(r"{opener}[ -~]{{0,20}}{rest}[ -~]{{0,40}}{dots}[ )\]*/}}>-]*$"),
        format!(r"{opener}(?:the |keep )?(?:rest|remainder) of (?:the )?{code}[ .)\]*/}}>-]*$"),
        format!(
            r"{opener}(?:the |keep |all )?{rest}(?: of)?(?: the)?(?: {code})?(?: is| are| remains?| stays?| goes)? {same}[ .)\]*/}}>-]*$"
        ),
        format!(r"{opener}[ -~]*omitted for brevity"),
    ];
    Regex::new(&format!("(?i-u)^(?:{})", forms.join("|"))).expect("the pattern is valid")
});

/// Refuses `new` if it drops lines of `old` and has a placeholder that `old` lacks.
pub fn refuse_placeholders(old: &str, new: &str) -> Result<(), ToolError> {
    let [old_lines, new_lines] =
        [old, new].map(|text| text.lines().map(str::trim).collect::<HashSet<_>>());
    if old_lines.iter().all(|line| line.is_empty() || new_lines.contains(line)) {
        return Ok(());
    }
    let may_be_one = |line: &&str| line.starts_with(['/', '#', '{', '<', '-', ';', '.', '…']);
    let mut added = new.lines().map(str::trim).filter(|line| !old_lines.contains(line));
    if let Some(line) = added.find(|line| may_be_one(line) && PLACEHOLDER.is_match(line)) {
        reject!(
            "`{line}` is a placeholder, and would replace the code that it stands for. Write that code out, or edit only the lines that change."
        );
    }
    Ok(())
}
