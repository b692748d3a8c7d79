//! Answers each line `[pattern, ignore_case, [text, ...]]` with the real crate's
//! matches, as a list of booleans, or with `null` if it rejects the pattern.

fn main() {
    for line in std::io::stdin().lines() {
        let (pattern, ignore_case, texts): (String, bool, Vec<String>) =
            serde_json::from_str(&line.unwrap()).unwrap();
        let matches: Option<Vec<bool>> = regex::RegexBuilder::new(&pattern)
            .case_insensitive(ignore_case)
            .build()
            .ok()
            .map(|re| texts.iter().map(|text| re.is_match(text)).collect());
        println!("{}", serde_json::to_string(&matches).unwrap());
    }
}
