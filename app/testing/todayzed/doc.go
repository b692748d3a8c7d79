// Package todayzed is a stand-in for the agent of today's Zed on Linux, which no
// package offers to tests. It has what matters to Chaperone and Zed 0.226 lacks:
// it follows its settings files by inode, and raises the sandbox's prompts.
//
// It runs no command and changes no file but its settings. It speaks chat completions
// to a provider under openai_compatible, and takes a reply's calls one at a time.
//
// The tests drive the real headless program from outside, with dunst for notifications.
// They build it, unless CHAPERONE_BIN names the folder that holds it.
package todayzed
