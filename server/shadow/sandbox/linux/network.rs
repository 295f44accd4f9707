//! Gives a command a network of its own, and relays the listed ports to the host's loopback.

use std::net::{
    IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket,
};
use std::os::fd::AsRawFd;
use std::sync::mpsc;
use std::{io, thread};

use anyhow::{Context, Result};
use rustix::thread::UnshareFlags;

use super::namespaces;
use crate::shadow::command::Network;

const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

pub fn isolate(network: &Network) -> Result<()> {
    let ports = match network {
        Network::All => return Ok(()),
        Network::None => &[][..],
        Network::Ports(ports) => ports,
    };
    // A network namespace belongs to a thread, so this one and those it starts stay on the host's.
    let (sender, listeners) = mpsc::channel::<TcpListener>();
    if !ports.is_empty() {
        thread::spawn(|| listeners.into_iter().for_each(|it| _ = thread::spawn(|| relay(it))));
    }
    namespaces::unshare(UnshareFlags::NEWNET).context("cannot make a network namespace")?;
    bring_up_loopback().context("cannot bring up loopback")?;
    for address in ports.iter().flat_map(|port| LOOPBACKS.map(|it| SocketAddr::new(it, *port))) {
        // A port can be listed twice, and a system can lack IPv6.
        if let Ok(listener) = TcpListener::bind(address) {
            sender.send(listener)?;
        }
    }
    Ok(())
}

fn relay(listener: TcpListener) -> io::Result<()> {
    let port = listener.local_addr()?.port();
    for inside in listener.incoming().flatten() {
        let Ok(outside) = TcpStream::connect(&LOOPBACKS.map(|it| SocketAddr::new(it, port))[..])
        else {
            continue;
        };
        for (mut from, mut to) in [(inside.try_clone()?, outside.try_clone()?), (outside, inside)] {
            to.set_nodelay(true)?;
            thread::spawn(move || {
                _ = io::copy(&mut from, &mut to);
                to.shutdown(Shutdown::Write)
            });
        }
    }
    Ok(())
}

fn bring_up_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    // SAFETY: all zeroes is a valid request, and it outlives the call.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
