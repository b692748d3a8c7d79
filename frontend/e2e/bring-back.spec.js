import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./harness/index.js";

test("a copy's work comes back past a conflict, without its secrets, and nothing is lost", async ({ app, page }) => {
  app.write(join(app.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  const project = app.repository("site", {
    "index.html": "old\n",
    "old.css": "",
    ".gitignore": "data\nnode_modules\n",
  });
  app.write(join(project, ".env"), "DB_PASSWORD=fake-Xq7-pass-0192\n");
  app.write(join(project, ".chaperone.json"), { secrets: ["customers.db"] });
  const copy = `${project}-agent`;
  app.git(project, "worktree", "add", "-qb", "agent", copy, "main");
  for (const [folder, text] of [
    [copy, "new"],
    [project, "mine"],
  ]) {
    app.write(join(folder, "index.html"), `${text}\n`);
    app.git(folder, "commit", "-qam", "Reword the front page");
  }
  app.git(project, "switch", "-qc", "later");
  app.write(join(project, "index.html"), "unsaved\n");
  const secrets = [".env.local", "customers.db", "db.js"];
  for (const file of [".githooks/pre-push", "page.html", "data/results.csv", "node_modules/a.js", ...secrets])
    app.write(join(copy, file), file === "db.js" ? 'connect("fake-Xq7-pass-0192")\n' : "A=1\n");
  rmSync(join(copy, "old.css"));
  await app.start({ policy: { mode: "auto", checkouts: [project] }, screen: "Places" });

  const dialog = page.getByRole("dialog");
  const button = (name) => dialog.getByRole("button", { name, exact: true });
  const notice = (title) => dialog.getByRole("status").filter({ hasText: title }).locator("code");
  await page.getByRole("button", { name: "Bring back…" }).click();
  await expect(notice("have changed the same lines")).toHaveText(["index.html"]);
  await expect(button("Bring back")).toBeDisabled();
  await app.look("bring-back-conflict");

  app.git(copy, "merge", "-q", "-Xours", "-m", "Merge main", "main");
  await button("Look again").click();
  await expect(button("Bring back")).toBeEnabled();
  await expect(dialog.getByLabel("Into the branch")).toHaveValue("main");
  await expect(dialog.getByRole("list", { name: "Changes" }).getByRole("listitem")).toHaveText([
    /New\s*.githooks/,
    /Changed\s*index.html$/,
    /Deleted\s*old.css\s*Not committed/,
    /New\s*page.html\s*Not committed/,
  ]);
  await expect(notice("Look at these changes first")).toHaveText([".githooks/pre-push"]);
  await expect(notice("Secrets stay in the copy")).toHaveText(secrets);
  await dialog.getByRole("button", { name: "Changed index.html" }).click();
  await expect(dialog.getByRole("group", { name: "Changes to index.html" })).toContainText("+ new");
  await app.look("bring-back");

  await button("Bring back").click();
  await expect(dialog).toContainText("The work is now on main.");
  expect(app.git(project, "ls-tree", "--name-only", "main")).toBe(".githooks\n.gitignore\nindex.html\npage.html\n");
  expect(app.git(project, "show", "later:index.html") + app.read(join(project, "index.html"))).toBe("mine\nunsaved\n");
  const kept = [...secrets, "data/results.csv"].sort();
  await expect(notice("These are only in the copy")).toHaveText(kept);
  await expect(button("Remove the copy")).toBeDisabled();
  await app.look("bring-back-kept");

  for (const file of kept) rmSync(join(copy, file));
  await button("Look again").click();
  await button("Remove the copy").click();
  await expect(page.getByText("No copies yet")).toBeVisible();
  expect(existsSync(copy)).toBe(false);
});
