// Passes for Zed's process on Linux: it has Zed's name, and watches the inodes that the given files have now.
import { existsSync, watch } from "node:fs";

process.title = "zed-editor";
for (const file of process.argv.slice(2).filter(existsSync)) watch(file, () => {});
process.stdin.on("end", () => process.exit()).resume();
console.log("watching");
