//! What is written stays, and what is erased goes: crashes, damage, backups and old data.

mod backups;
mod crashes;
mod damage;
mod erasure;
mod mounted_disks;
mod old_folders;
mod restores;
