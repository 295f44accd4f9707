//! Answers the client's requests.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::client::{Channel, Client};
use super::conversation::Conversation;
use super::history;
use crate::acp;
use crate::config::{self, Overrides};
use crate::journal;
use crate::run::{Reporter, RunId, catch_panic};
use crate::session::past;
use crate::text::json_rpc::RpcError;

const MAX_LISTED_SESSIONS: usize = 100;

pub struct Server {
    client: Arc<Client>,
    root: PathBuf,
    flags: Map<String, Value>,
    reporter: Reporter,
    conversations: HashMap<String, Arc<Conversation>>,
    prompts: Vec<JoinHandle<()>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    cwd: PathBuf,
    #[serde(default)]
    mcp_servers: Vec<McpServer>,
}

#[derive(Deserialize)]
struct McpServer {
    name: String,
    /// Absent for a server over HTTP, which Rein does not ask for.
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: Vec<Variable>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Named {
    session_id: String,
}

#[derive(Deserialize)]
struct Prompt {
    prompt: Vec<Value>,
}

impl Server {
    pub fn new(
        client: Arc<Client>,
        root: PathBuf,
        flags: Map<String, Value>,
        reporter: Reporter,
    ) -> Self {
        Self { client, root, flags, reporter, conversations: HashMap::new(), prompts: Vec::new() }
    }

    pub fn on_request(&mut self, id: Value, method: &str, params: Value) {
        let mut opened = None;
        let result = catch_panic(|| match method {
            "initialize" => Ok(Some(self.initialize(&params))),
            "authenticate" => Ok(Some(json!({}))),
            "session/new" => {
                let conversation = opened.insert(self.open(RunId::generate(), &params)?);
                Ok(Some(json!({"sessionId": conversation.id()})))
            }
            "session/load" | "session/resume" => {
                opened = Some(self.load(&params, method == "session/load")?);
                Ok(Some(json!({})))
            }
            "session/list" => self.list(&params).map(Some),
            "session/close" => {
                let conversation = self.named(&params)?;
                conversation.cancel();
                self.conversations.remove(&conversation.id().to_string());
                Ok(Some(json!({})))
            }
            "session/prompt" => self.prompt(id.clone(), &params).map(|()| None),
            _ => Err(RpcError::unknown_method(method).into()),
        });
        if let Some(response) = result.transpose() {
            self.client.outgoing.respond(id, response.map_err(as_rpc_error));
        }
        // A client drops the updates of a session whose id it has yet to learn.
        if let Some(conversation) = opened {
            conversation.announce_commands();
            let earlier = self.conversations.insert(conversation.id().to_string(), conversation);
            earlier.inspect(|it| it.cancel());
        }
    }

    pub fn on_notification(&self, method: &str, params: &Value) {
        if let ("session/cancel", Ok(conversation)) = (method, self.named(params)) {
            conversation.cancel();
        }
    }

    pub fn wait_for_prompts(self) {
        self.prompts.into_iter().for_each(|it| _ = it.join());
    }

    fn initialize(&self, params: &Value) -> Value {
        _ = self.client.capabilities.set(params["clientCapabilities"].clone());
        json!({
            "protocolVersion": acp::VERSION,
            "agentInfo": acp::implementation(),
            "authMethods": [],
            "agentCapabilities": {
                "loadSession": true,
                "promptCapabilities": {"image": true, "embeddedContext": true},
                "sessionCapabilities": {"list": {}, "resume": {}, "close": {}},
            },
        })
    }

    fn open(&self, session: RunId, params: &Value) -> Result<Arc<Conversation>> {
        let Opening { cwd, mcp_servers } = parse(params)?;
        let mut servers = Vec::new();
        for McpServer { name, command, args, env } in mcp_servers {
            let Some(command) = command else { continue };
            let command = shlex::try_join([&command].into_iter().chain(&args).map(String::as_str))?;
            let env = BTreeMap::from_iter(env.into_iter().map(|it| (it.name, it.value)));
            servers.push(json!({"name": name, "command": command, "env": env}));
        }
        let editor =
            Map::from_iter((!servers.is_empty()).then(|| ("mcp".to_owned(), servers.into())));
        let overrides = Overrides { editor, flags: self.flags.clone() };
        let channel = Channel { client: self.client.clone(), session };
        Conversation::new(channel, root_of(cwd)?, overrides, &self.reporter).map(Arc::new)
    }

    fn load(&self, params: &Value, replays: bool) -> Result<Arc<Conversation>> {
        let (Named { session_id }, Opening { cwd, .. }) = (parse(params)?, parse(params)?);
        let root = root_of(cwd)?;
        let not_found = |why: String| RpcError::new(RpcError::NOT_FOUND, why);
        let stored =
            journal::find(&root, &session_id).map_err(|it| not_found(format!("{it:#}")))?;
        if stored.header.root != root {
            bail!(not_found(format!("that session belongs to {}", stored.header.root.display())));
        }
        let conversation = self.open(stored.header.run.clone(), params)?;
        let session = conversation.take_up(&stored);
        if replays {
            history::replay(&conversation.channel, &session)?;
        }
        Ok(conversation)
    }

    fn list(&self, params: &Value) -> Result<Value> {
        let root = params["cwd"].as_str().map_or(Ok(self.root.clone()), |it| root_of(it.into()))?;
        let runs = journal::recent(std::slice::from_ref(&root), MAX_LISTED_SESSIONS);
        let sessions = runs.iter().filter(|it| it.header.parent.is_none()).map(|run| {
            let status = past::status(run, None);
            let cwd = params["cwd"].as_str().map_or(root.to_string_lossy(), Into::into);
            json!({"sessionId": run.header.run, "cwd": cwd, "title": status.title, "updatedAt": status.turn_started})
        });
        Ok(json!({"sessions": Vec::from_iter(sessions)}))
    }

    fn prompt(&mut self, id: Value, params: &Value) -> Result<()> {
        let (conversation, Prompt { prompt }) = (self.named(params)?, parse(params)?);
        let (client, turn) = (self.client.clone(), conversation.begin_turn());
        self.prompts.retain(|it| !it.is_finished());
        self.prompts.push(thread::spawn(move || {
            let result = catch_panic(|| conversation.prompt(&prompt, &turn));
            let reason = if turn.ensure_running().is_err() {
                Ok("cancelled")
            } else {
                result.map(|()| "end_turn")
            };
            client
                .outgoing
                .respond(id, reason.map(|it| json!({"stopReason": it})).map_err(as_rpc_error));
        }));
        Ok(())
    }

    fn named(&self, params: &Value) -> Result<Arc<Conversation>> {
        let Named { session_id } = parse(params)?;
        let why = "that session is not open; send `session/new` or `session/load` first";
        Ok(self
            .conversations
            .get(&session_id)
            .ok_or(RpcError::new(RpcError::NOT_FOUND, why))?
            .clone())
    }
}

fn root_of(cwd: PathBuf) -> Result<PathBuf> {
    let invalid = |why: String| RpcError::new(RpcError::INVALID_PARAMS, why);
    if !cwd.is_absolute() {
        bail!(invalid("`cwd` must be an absolute path".to_owned()));
    }
    Ok(config::find_root(&cwd).map_err(|error| invalid(format!("{error:#}")))?)
}

fn parse<T: DeserializeOwned>(params: &Value) -> Result<T, RpcError> {
    T::deserialize(params)
        .map_err(|error| RpcError::new(RpcError::INVALID_PARAMS, error.to_string()))
}

fn as_rpc_error(error: anyhow::Error) -> RpcError {
    let code = error.downcast_ref::<RpcError>().map_or(RpcError::INTERNAL, |it| it.code);
    RpcError::new(code, format!("{error:#}"))
}
