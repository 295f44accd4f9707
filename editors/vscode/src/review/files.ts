// The two sides of a proposal's files, as a file system. Saving a proposed text passes it on.

import * as vscode from "vscode";

export const SCHEME = "rein";

interface File {
  text: string;
  modified: number;
  /** Absent for a text that cannot be edited. */
  onSave?: (text: string, base: string) => Promise<void>;
}

export function documentOf(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((it) => it.uri.toString() === uri.toString());
}

export class ProposalFiles implements vscode.FileSystemProvider {
  private readonly files = new Map<string, File>();
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;

  /** A text that the user is editing stays as it is, since it is the base of their edit. */
  put(uri: vscode.Uri, text: string, onSave?: File["onSave"]): vscode.Uri {
    const old = this.files.get(uri.toString());
    if (old && (old.text === text || documentOf(uri)?.isDirty)) {
      old.onSave = onSave ?? old.onSave;
    } else {
      this.files.set(uri.toString(), {
        text,
        onSave,
        modified: Math.max(Date.now(), (old?.modified ?? 0) + 1),
      });
      this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    }
    return uri;
  }

  /** Lets go of the texts that no editor shows. */
  prune(): void {
    for (const uri of this.files.keys())
      if (!documentOf(vscode.Uri.parse(uri))) this.files.delete(uri);
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const { text, modified, onSave } = this.get(uri);
    const permissions = onSave ? undefined : vscode.FilePermission.Readonly;
    return {
      type: vscode.FileType.File,
      ctime: 0,
      mtime: modified,
      size: Buffer.byteLength(text),
      permissions,
    };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return Buffer.from(this.get(uri).text);
  }

  async writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    const file = this.get(uri);
    const text = documentOf(uri)?.getText() ?? Buffer.from(content).toString();
    if (!file.onSave) throw vscode.FileSystemError.NoPermissions(uri);
    await file.onSave(text, file.text);
    [file.text, file.modified] = [text, file.modified + 1];
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory(): void {
    // Each folder exists as soon as a file is in it.
  }

  delete(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  rename(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  private get(uri: vscode.Uri): File {
    const file = this.files.get(uri.toString());
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    return file;
  }
}
