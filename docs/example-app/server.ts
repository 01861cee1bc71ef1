// A house-price app. Browsers talk only to this server, so the key never leaves it.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import createClient from "openapi-fetch";
import type { paths } from "./glr.js";

const { GLR_URL = "http://localhost:8000", GLR_MODEL = "demo", GLR_PREDICT_KEY, PORT = "3000" } = process.env;
const glr = createClient<paths>({
  baseUrl: GLR_URL,
  headers: GLR_PREDICT_KEY ? { Authorization: `Bearer ${GLR_PREDICT_KEY}` } : {},
});
const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumSignificantDigits: 3 });

async function describePrice(sqft: string, zip: string): Promise<string[]> {
  const { data, error } = await glr.POST("/predict", { body: { model: GLR_MODEL, rows: [{ sqft, zip }] } });
  if (error) return [error.errors?.[0]?.message ?? error.detail];
  const house = typeof data === "object" && Array.isArray(data.predictions) ? data.predictions[0] : undefined;
  if (house?.value == null) return ["There is no estimate for this house."];
  const lines = [`About ${dollars.format(house.value)}.`];
  if (house.low !== null && house.high !== null) {
    lines.push(`Nine in ten such houses sell for ${dollars.format(house.low)} to ${dollars.format(house.high)}.`);
  }
  // Two facts are enough, whatever else the model was fitted on.
  const cautions = (house.warnings ?? []).map(({ code, fields, message }) =>
    code === "unknown_features" ? `Knowing ${fields?.[0]} would narrow that most.` : message,
  );
  return [...lines, ...cautions];
}

const escape = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const server = createServer(async (request, response) => {
  const query = new URLSearchParams(request.url?.split("?")[1]);
  const [sqft, zip] = [query.get("sqft") ?? "", query.get("zip") ?? ""];
  const lines = sqft && zip ? await describePrice(sqft, zip).catch(() => ["The estimator is not answering."]) : [];
  response.setHeader("Content-Type", "text/html; charset=utf-8");
  response.end(`<!doctype html>
    <title>What is my house worth?</title>
    <form>
      <label>Square feet <input name="sqft" value="${escape(sqft)}" required></label>
      <label>Zip code <input name="zip" value="${escape(zip)}" required></label>
      <button>Estimate</button>
    </form>
    ${lines.map((line) => `<p>${escape(line)}</p>`).join("")}`);
});
server.listen(Number(PORT), "127.0.0.1", () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
