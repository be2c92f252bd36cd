use crate::Timestamp;

/// A value as bytes that sort as the value does. A tuple's first parts are a prefix of it.
pub trait Key {
    fn write(&self, key: &mut Vec<u8>);

    fn to_bytes(&self) -> Vec<u8> {
        let mut key = Vec::new();
        self.write(&mut key);
        key
    }
}

macro_rules! keyed_by_bytes {
    ($($id:ident),*) => {$(
        impl Key for malote_base::$id {
            fn write(&self, key: &mut Vec<u8>) {
                key.extend(self.0);
            }
        }
    )*};
}
keyed_by_bytes!(BlobId, DeviceId, EntryId, RecordId, SpaceId, TextId);

impl Key for () {
    fn write(&self, _: &mut Vec<u8>) {}
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Key for $number {
            fn write(&self, key: &mut Vec<u8>) {
                key.extend(self.to_be_bytes());
            }
        }
    )*};
}
numbers!(u8, u32, u64, u128);

impl Key for Timestamp {
    fn write(&self, key: &mut Vec<u8>) {
        self.0.write(key);
    }
}

/// Ends in a byte that UTF-8 never uses, so that no text is a prefix of another.
impl Key for str {
    fn write(&self, key: &mut Vec<u8>) {
        key.extend(self.as_bytes());
        key.push(0xff);
    }
}

impl Key for String {
    fn write(&self, key: &mut Vec<u8>) {
        self.as_str().write(key);
    }
}

/// As they are, so only as a key's last part.
impl Key for [u8] {
    fn write(&self, key: &mut Vec<u8>) {
        key.extend(self);
    }
}

impl<K: Key + ?Sized> Key for &K {
    fn write(&self, key: &mut Vec<u8>) {
        (*self).write(key);
    }
}

impl<K: Key> Key for Option<K> {
    fn write(&self, key: &mut Vec<u8>) {
        key.push(self.is_some().into());
        if let Some(part) = self {
            part.write(key);
        }
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Key),*> Key for ($($part,)*) {
            fn write(&self, key: &mut Vec<u8>) {
                $(self.$index.write(key);)*
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
