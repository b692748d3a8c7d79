import { api } from "@/api";

export async function askToQuit() {
  await api.app.quit();
}

export function QuitDialog() {
  return null;
}
