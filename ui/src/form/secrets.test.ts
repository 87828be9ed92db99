import { expect, test } from "vitest";
import { Json } from "../payload/json/value";
import { ANYTHING, shapeOf } from "./schema/shape";
import { isSecretName, namesASecret } from "./secret-names";
import { askedBy, hasSecretField, withoutSecrets } from "./secrets";

const formOf = (properties: object, rest = {}) =>
  shapeOf(Json.read(JSON.stringify({ type: "object", properties, ...rest })));

test.each(["password", "newPassword", "password_again", "API key", "x-api-key", "token", "secret"])(
  "%s names a secret",
  (name) => expect(isSecretName(name)).toBe(true),
);

test.each(["key", "max_tokens", "nextPageToken", "token_type", "secretary", "password_length"])(
  "%s names no secret",
  (name) => expect(isSecretName(name)).toBe(false),
);

test("a secret's name is found in text that is not JSON yet", () => {
  const texts = ['{"a":"b","password": "hun', "{password: 'x'", '{"note":"a password"'];
  expect(texts.map(namesASecret)).toEqual([true, true, false]);
});

test("secrets are left out at any depth, and the rest keeps its spelling", () => {
  const text = '{"a":{"token":"x"},"a":1.0,"\\u0062":[{"password":7,"n":1e3}],"secret":true}';
  expect(withoutSecrets(text, ANYTHING)).toBe(
    '{"a":{},"a":1.0,"\\u0062":[{"n":1e3}],"secret":true}',
  );
});

test("a schema declares a secret under any name, and its own options are none", () => {
  const form = formOf(
    {
      pin: { anyOf: [{ $ref: "#/$defs/Hidden" }, { type: "null" }] },
      doors: { items: { properties: { code: { type: "integer", writeOnly: true } } } },
      words: { type: "array", items: { $ref: "#/$defs/Hidden" } },
      token: { enum: ["gold"] },
    },
    { $defs: { Hidden: { type: "string", format: "password" } } },
  );
  const text = '{"pin":"1","doors":[{"code":2}],"words":["x"],"token":"gold"}';
  expect(withoutSecrets(text, form)).toBe('{"doors":[{}],"token":"gold"}');
  expect([form, formOf({ item: { type: "string" } })].map(hasSecretField)).toEqual([true, false]);
});

test("the one field of a question about a password is a secret", () => {
  const form = formOf({ answer: { type: "string" } });
  const kept = (message: string) => withoutSecrets('{"answer":"x"}', askedBy(message, form));
  expect([kept("Your password?"), kept("Which item?")]).toEqual(["{}", '{"answer":"x"}']);
});
