//! Times safe-chains in process. It reads a JSON list of [folder, command] and prints
//! a line for each: 1 if it is allowed or else 0, and the nanoseconds taken.

use std::time::Instant;

use safe_chains::pathctx::PathCtx;

fn main() {
    let commands: Vec<(String, String)> = serde_json::from_reader(std::io::stdin()).expect("a JSON list of commands");
    let project = std::env::current_dir().expect("a working folder").display().to_string();
    let allowed = |(folder, command): &(String, String)| {
        let place = PathCtx { cwd: Some(folder.clone()), root: Some(project.clone()), ..Default::default() };
        safe_chains::command_verdict_in(command, place).is_allowed()
    };
    for command in &commands {
        allowed(command);
    }
    for command in &commands {
        let start = Instant::now();
        let verdict = allowed(command);
        println!("{} {}", u8::from(verdict), start.elapsed().as_nanos());
    }
}
