declare module "gltf-validator" {
  interface Message {
    code: string;
    message: string;
    severity: number;
    pointer?: string;
  }
  interface Options {
    maxIssues: number;
    externalResourceFunction: (uri: string) => Promise<Uint8Array>;
  }
  export function validateBytes(
    bytes: Uint8Array,
    options: Options,
  ): Promise<{ issues: { numErrors: number; numWarnings: number; messages: Message[] } }>;
}
