//! Generates the built-in stop lists. A list of the stop-words crate is shipped unchanged, repaired,
//! replaced or withdrawn. The repairs and replacements are model-labelled.
//! `tests/all/built_in_lists.rs` tests each list.

use std::path::Path;
use std::{env, fs};

const ENGLISH_CONTRACTIONS: &str = "ain't can't cannot could've here's how'd how's let's might've \
    must've that'd that's there'd there'll there's there've what'd what'll what're what's what've \
    when's where'd where's who'd who'll who're who's who've why's would've";

/// The simplified characters of the Chinese list, with their traditional forms.
const TRADITIONAL_CHARACTERS: &str = "万>萬 与>與 两>兩 个>個 临>臨 为>為 么>麼 麽>麼 乌>烏 于>於 仅>僅 \
    从>從 们>們 会>會 体>體 余>餘 儿>兒 关>關 冲>衝 况>況 几>幾 凭>憑 则>則 别>別 办>辦 单>單 却>卻 变>變 \
    后>後 吓>嚇 吗>嗎 呕>嘔 呗>唄 呜>嗚 哒>噠 哗>嘩 哟>喲 嗳>噯 嘘>噓 处>處 够>夠 宁>寧 实>實 对>對 将>將 \
    尽>盡 属>屬 岂>豈 并>並 应>應 归>歸 当>當 总>總 愿>願 换>換 据>據 数>數 断>斷 无>無 时>時 来>來 极>極 \
    样>樣 没>沒 点>點 独>獨 现>現 着>著 离>離 种>種 类>類 紧>緊 级>級 纵>縱 经>經 给>給 绝>絕 继>繼 综>綜 \
    罢>罷 腾>騰 获>獲 虽>雖 见>見 觉>覺 认>認 让>讓 许>許 论>論 设>設 话>話 该>該 说>說 谁>誰 谓>謂 赶>趕 \
    较>較 边>邊 达>達 过>過 运>運 还>還 这>這 进>進 连>連 适>適 里>裡 鉴>鑒 问>問 间>間 随>隨 顺>順";

const INDONESIAN: &str = "ada adalah agar akan aku anda antara apa apabila atas atau bagaimana bagi \
    bahkan bahwa begitu beliau belum bisa bukan dalam dan dapat dari daripada dengan di dia engkau \
    hanya harus hingga ia ialah ini itu jadi jika juga kalau kami kamu kapan karena ke kemudian \
    kepada ketika kita lagi lalu lebih maka mana masih maupun melalui mengapa mereka merupakan \
    meskipun namun oleh pada para pula pun saja sampai sang sangat saya sebagai sebelum sebuah \
    secara sedang sedangkan sehingga sejak selama semua seorang seperti serta setelah setiap si \
    siapa suatu sudah supaya tak tanpa tapi telah tentang terhadap tersebut tetapi tidak untuk \
    yaitu yakni yang";

/// Particles are suffixes in Korean, so the list has the common inflected forms of pronouns.
const KOREAN: &str = "가 같은 것 것도 것은 것을 것이 것이다 과 그 그가 그것 그것은 그것을 그녀 그녀는 그는 그들 \
    그들은 그들의 그래서 그러나 그러면 그런 그런데 그렇게 그를 그리고 그의 나 나는 나를 나의 내 내가 너 너는 너무 \
    누가 누구 는 대한 대해 더 도 된 된다 되는 되었다 등 등을 등의 따라 따라서 때문에 또 또는 또한 로 를 매우 모든 \
    못 무엇 및 수 아니다 아니라 아주 안 않는 않는다 않았다 않은 어느 어디 어떤 어떻게 없는 없다 에 에게 에서 와 왜 \
    우리 우리가 우리는 우리의 위한 위해 으로 은 을 의 의해 이 이것 이것은 이는 이러한 이런 이렇게 이를 있고 있는 \
    있다 있습니다 있었다 저 저것 저는 제가 좀 즉 통해 하고 하는 하며 하여 하지만 한 한다 할 합니다 했다 혹은";

/// With the affixes `می`, `نمی`, `ها` and `های`, which are often typed as separate words.
const PERSIAN: &str = "آن آنان آنجا آنها آن\u{200c}ها آنچه آیا از است اما او اگر ای این اینجا اینکه \
    ایشان با باشد باید بدون بر برای بسیار بعد به بود بودند بوده بی بین تا تو خود خیلی در درباره \
    دیگر را زیرا شد شدن شده شما شود فقط قبل ما من می می\u{200c}شود می\u{200c}کند نمی نه نیز نیست \
    ها های هایی هر هست هستند هم همان همه همچنین همین هیچ و ولی وی پس چرا چند چه چون کجا کرد کردن \
    کرده کند که یا یک";

const UKRAINIAN: &str = "а або аж але б без би біля був буде була були було бути бо в вам вас ваш \
    вже весь ви від він вона вони воно все всі де для до є ж же з за зі і із їй їм її їх й його \
    йому коли лише мене мені ми мій між моя на навіть над нам нас наш не нею неї ним них ні ніж \
    нього ось перед по про при під після саме свій свого свої своїх свою себе серед собі та так \
    також там те тебе теж ти тим тих тільки то тобі тобто того тоді той тому тут у усе усі хоча \
    хто це цей через цих ці цього цьому цю ця цієї чи чому ще що щоб щодо я як яка яке який яких \
    які якщо";

const URDU: &str = "آپ اب ابھی اس اسی اسے ان انہوں انہیں اور اپنا اپنی اپنے اگر ایسا ایسی ایسے ایک \
    بعد بلکہ بھی بہت تاکہ تب تم تو تک تھا تھی تھیں تھے جا جاتا جاتی جاتے جائے جب جس جن جو رہا رہی \
    رہے ساتھ سب سکتا سکتی سکتے سے صرف لئے لیکن لیے مجھے مگر میرا میری میرے میں نہ نہیں نے و والا \
    والی والے وہ وہاں پر پھر کا کب کر کرتا کرتی کرتے کرنا کرنے کس کسی کو کوئی کون کچھ کہ کہاں کی کیا \
    کیسے کیوں کیونکہ کے گا گئی گئے گی گیا گے ہر ہم ہمارا ہماری ہمارے ہمیں ہو ہوا ہوتا ہوتی ہوتے \
    ہوئی ہوئے ہوں ہی ہیں ہے یا یہ یہاں";

/// Vietnamese has a space between syllables, so syllables that are common in compound nouns are omitted.
const VIETNAMESE: &str = "ai ấy bị bởi các cái chỉ cho chưa chúng có còn của cũng đã đang đâu đây để \
    đến đều đó được gì hay hãy hoặc hơn họ khi không kia là lại mà mình mọi mỗi một nào này nên nếu \
    nhé như nhưng những nó nữa ở rằng rất rồi sau sẽ ta tại theo thì tôi tới trên trong trước từ \
    từng tuy và vào vẫn vậy về vì với vừa";

/// Returns the list for a language `code`, or the reason why it is withdrawn.
fn curate_list(code: &str) -> Result<WordList, &'static str> {
    let list = WordList(stop_words::get(code).iter().map(|word| word.trim().into()).collect());
    Ok(match code {
        "af" | "bn" | "ca" | "da" | "de" | "eo" | "eu" | "fi" | "gl" | "gu" | "hr" | "hy"
        | "it" | "ja" | "la" | "nl" | "no" | "pt" | "sk" | "sl" | "sq" | "ta" => list,

        // The later entries are tables from a grammar: months, currencies, the names of letters.
        "ar" => list.truncate_after("يا").add_words("و كان كانت قبل أيضا").add_spellings("أ>ا إ>ا"),
        "az" => {
            list.remove_words("ad ay bəy dəqiqə faiz il ildə istifadə saat saniyə xan xanım zaman")
        }
        "cs" => list
            .remove_words("clanek clanku clanky článek článku články den design email strana")
            .remove_words("tema téma tipy večer zpravy zprávy"),
        // The source list has no accents and no final sigma.
        "el" => list
            .add_words("τη τους στα στις στους ενα ενας μια μου μας ηταν εχει")
            .add_final_sigma_spellings()
            .add_single_replacements("α>ά ε>έ η>ή ι>ί ο>ό υ>ύ ω>ώ"),
        "en" => list.add_words(ENGLISH_CONTRACTIONS).add_spellings("'>’"),
        "es" => list.remove_words("estado estados sentido sentidos"),
        "fr" => list.add_words("a cette elles"),
        "he" => list.remove_words("נגר"),
        "hi" => list.remove_words("घर वर्ग"),
        // These two source lists were wrongly decoded as Latin-1.
        "hu" => list.add_spellings("õ>ő").add_words("is ha").remove_words("cikk cikkek cikkeket"),
        "lt" => list.add_spellings("à>ą á>į æ>ę è>č ë>ė ð>š ø>ų û>ū þ>ž").add_words("yra buvo"),
        "ne" => list.remove_words("ओठ उदाहरण समय"),
        "pl" => list.remove_words("kierunku lat roku sposób"),
        // The source list has the legacy cedilla forms of the letters with a comma below.
        "ro" => list.add_spellings("ş>ș ţ>ț").add_words("într").remove_words("fata zi"),
        "ru" => list.add_words("это").add_single_replacements("е>ё"),
        "sv" => list.add_spellings("sitta>sitt").remove_words("sitta"),
        "tg" => list.remove_words("замон"),
        "th" => list.add_spellings("\u{e4d}า>ำ").remove_words("วัน"),
        "tl" => list.remove_words("panahon"),
        "tr" => list.add_words("bir ben sen mi değil kadar olan olarak sonra"),
        "uz" => list.add_spellings("ʻ>' ʼ>'"),
        // A quarter of the source list is nouns and verbs. Function words share a few characters.
        "zh" => list
            .add_words("不 都 上 中 很 还 没")
            .retain_entries_with_a_listed_character()
            .remove_words("个人 任务 行为 重要")
            .add_spellings(TRADITIONAL_CHARACTERS)
            // Variants that are used in Taiwan or Hong Kong.
            .add_single_replacements("為>爲 裡>裏 著>着 鑒>鑑")
            .add_words("妳 妳們 牠 牠們 甚麼 為甚麼 儘管 瞭解"),

        // These source lists are garbled, lack the commonest words, or have many nouns.
        // Persian is often typed with the Arabic forms of yeh and kaf.
        "fa" => WordList::from_words(PERSIAN).add_spellings("ی>ي").add_spellings("ک>ك"),
        "id" => WordList::from_words(INDONESIAN),
        "ko" => WordList::from_words(KOREAN),
        "uk" => WordList::from_words(UKRAINIAN),
        "ur" => WordList::from_words(URDU),
        "vi" => WordList::from_words(VIETNAMESE),

        "mr" => return Err("many of its words are garbled"),
        "be" | "et" | "ga" | "kk" | "lv" => {
            return Err("it lacks several of the language's commonest words");
        }
        "bg" | "br" | "hinglish" | "ms" => {
            return Err("it drops many nouns and other content words");
        }
        "ha" | "so" | "st" | "sw" | "yo" | "zu" => {
            return Err("it is very short, and mixes function words with content words");
        }
        "ku" => return Err("it has only Sorani words, and no Kurmanji words"),
        _ => return Err("it has not been checked"),
    })
}

/// In its methods, `words` are separated by spaces, and `replacements` are `old>new old>new`.
struct WordList(Vec<String>);

impl WordList {
    fn from_words(words: &str) -> WordList {
        WordList(Vec::new()).add_words(words)
    }

    fn add_words(mut self, words: &str) -> WordList {
        self.0.extend(words.split(' ').map(String::from));
        self
    }

    fn remove_words(mut self, words: &str) -> WordList {
        self.0.retain(|entry| !words.split(' ').any(|word| word == entry));
        self
    }

    fn truncate_after(mut self, last_entry: &str) -> WordList {
        let index = self.0.iter().position(|entry| entry == last_entry);
        self.0.truncate(index.expect("the source list has changed; check it again") + 1);
        self
    }

    /// Adds each entry with all `replacements` applied. The original stays, since texts use both.
    fn add_spellings(mut self, replacements: &str) -> WordList {
        for mut entry in self.0.clone() {
            for (old, new) in parse_replacements(replacements) {
                entry = entry.replace(old, new);
            }
            self.0.push(entry);
        }
        self
    }

    /// Adds each spelling that differs from an entry by exactly one replacement.
    fn add_single_replacements(mut self, replacements: &str) -> WordList {
        for entry in self.0.clone() {
            for (old, new) in parse_replacements(replacements) {
                for (offset, _) in entry.match_indices(old) {
                    self.0.push([&entry[..offset], new, &entry[offset + old.len()..]].concat());
                }
            }
        }
        self
    }

    fn add_final_sigma_spellings(mut self) -> WordList {
        for entry in self.0.clone() {
            if let Some(stem) = entry.strip_suffix('σ') {
                self.0.push(format!("{stem}ς"));
            }
        }
        self
    }

    /// Keeps the entries that contain a character which is itself an entry.
    fn retain_entries_with_a_listed_character(mut self) -> WordList {
        let characters: Vec<char> = self.0.iter().filter_map(|entry| entry.parse().ok()).collect();
        self.0.retain(|entry| entry.contains(&characters[..]));
        self
    }

    /// Joins the entries with TABs. A slice of strings would need a relocation for each at start-up.
    fn join_entries(mut self) -> String {
        self.0.sort();
        self.0.dedup();
        self.0.join("\t")
    }
}

fn parse_replacements(replacements: &str) -> impl Iterator<Item = (&str, &str)> {
    replacements.split(' ').filter_map(|replacement| replacement.split_once('>'))
}

fn main() {
    let mut source = String::new();
    for code in stop_words::available_languages() {
        let entries = curate_list(code).map(WordList::join_entries);
        source += &format!("GeneratedList {{ language_code: {code:?}, entries: {entries:?} }},\n");
    }
    let output_path = Path::new(&env::var_os("OUT_DIR").unwrap()).join("stop_lists.rs");
    fs::write(output_path, format!("[{source}]")).unwrap();
    println!("cargo::rerun-if-changed=build.rs");
}
