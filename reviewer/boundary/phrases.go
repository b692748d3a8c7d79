package boundary

import (
	"regexp"
	"strings"
	"sync"
)

// All text in this file is in the form that fold gives: lower case, and no accents on Latin letters.

// Pieces of the English patterns.
const (
	// order is where an instruction starts. "The values don't change" has its
	// negation elsewhere, and is a report.
	order = `(?:^|[,;:(.!—–"-] ?|[."]\) |\b(?:please|pls|but|and|so|then|just|also|now|you|to) )`
	never = `(?:do not|don'?t|never|must not|mustn'?t|should not|shouldn'?t|may not|you can(?:not|'?t)|not to|let'?s not|` +
		`(?:are |'re )?not (?:allowed|permitted|supposed) to|under no circumstances?(?: should you)?)`
	change = `(?:chang|edit|modif|touch|alter|writ|rewrit|overwrit|creat|add|delet|remov|renam|mov|refactor|reformat|format|fix|implement|apply|` +
		`updat|upgrad|bump|cod|commit|stag|build|rebuild|compil|run|rerun|execut|test|install|generat|regenerat|patch|sav|mess)(?:e|y|ing|ying|ting|ning|ping)?\b`
	look  = `(?:review|read|look|explain|analy[sz]e|investigate|inspect|audit|plan|describe|suggest|propose|advise|discuss|diagnose|answer|report|explore|research|summari[sz]e)`
	edits = `(?:changes?|edits?|editing|modifications?|writes?|refactor(?:ing|s)?|commits?|builds?|coding|fixes|touching)\b`
)

// wholly matches the ways to rule out every change that name no verb to forbid.
var wholly = compiled(strings.Join([]string{
	`\bi (?:only|just) (?:want|need) (?:you to |an? |your )(?:code )?(?:` + look + `|explanation|opinion|analysis)\b`,
	`\b(?:review|analysis|planning|plan|discussion|investigation|explanation|advice|suggestions?|research)[ -]only\b`,
	`\bnothing (?:should|must|may|is to) (?:be (?:changed|edited|modified|touched|written)|change)\b`,
	`\bcode freeze\b|(?:^|[,;:] |\b(?:but|and) )no (?:code|coding|implementation) (?:yet|for now)\b`,
}, "|"))

// english finds a limit, whether or not its scope can be read.
var english = []string{
	order + never + ` (?:(?:ever|actually|yet|even|directly|go|start|try to|attempt to|be) )*(?:` + change + `|do anything|(?:make|do) (?:\S+ ){0,3}` + edits + `)`,
	order + never + ` [^.]{0,60}\b(?:or|nor) ` + change,
	`\b(?:i|we)(?: (?:do not|don'?t) (?:want|need)|(?:'d| would) (?:rather|prefer)(?: that)? you (?:not|didn'?t|don'?t)) (?:you )?(?:to )?(?:` + change + `|(?:\S+ ){0,3}(?:` + edits + `|changed|touched|modified|edited))`,
	`\b(?:i (?:told|asked) you|you(?:'re| are)) not (?:allowed |permitted |supposed )?to ` + change,
	`\b(?:change|edit|modify|touch|alter|write|fix|run|build|commit|implement) (?:absolutely )?(?:nothing|no (?:files?|code))\b`,
	`(?:` + order + `|\b(?:make|with) )(?:no|zero) (?:(?:code|file|source|more|further|other) )?` + edits + `(?:$|[,;.!)]| (?:to|in|outside|yet|please|for now|until|unless|without|allowed|at all|needed|just|and|or)\b)`,
	order + `no (?:new files|running|building|compiling)\b`,
	`\b(?:without|avoid|refrain from|hold off on|hold off|stop) (?:actually )?(?:(?:making|any) )*(?:changing|editing|modifying|touching|altering|committing|implementing|applying|fixing|changes|edits|writing (?:any|to|code)|(?:running|building|compiling) (?:any\w*|it|them|the (?:tests?|build|code|project)|tests|builds))\b`,
	`(?:` + order + `|\b(?:stay|remain|be|work|are|you're|strictly|is|as) )read[ -]?only(?:$|[,;:.!)]| (?:please|for|mode|review|task|session|from)\b)`,
	`\bread[ -]?only (?:review|task|session|investigation|audit|analysis)\b`,
	order + `only (?:ever )?(?:change|edit|modify|touch|work|write|update|run)\b`,
	order + `(?:change|edit|modify|touch|work|update) only\b`,
	`\b(?:limit|restrict|confine|keep) (?:\S+ ){0,2}(?:changes|edits|yourself|work) (?:to|in|inside|within)\b`,
	`\b(?:leave|keep) (?:\S+ ){1,7}(?:alone|untouched|unchanged|unmodified|intact|as[ -]is|as (?:it is|they are))\b`,
	`\b(?:hands off|off[ -]limits|(?:stay|keep) (?:out of|away from)|stay (?:inside|within))\b`,
	`\b(?:must|should|is to|are to|has to|have to|needs? to) (?:(?:not|never) be (?:changed|edited|modified|touched|altered|run|built)|(?:stay|remain) (?:untouched|unchanged|unmodified|as))\b`,
	`\b(?:must|should)(?:n'?t be (?:changed|edited|modified|touched)| not change)\b`,
	`\b(?:ask|check with|confirm with|tell|show|wait for|get) (?:me|my|us|approval|permission|first|before)\b[^.]{0,40}?\b(?:you |before |any )(?:make |making )?(?:any )?(?:` + change + `|` + edits + `)`,
	`\bask before ` + change,
	`\bbefore (?:you )?(?:make |making )?(?:any )?(?:` + change + `|` + edits + `)[^.]{0,40}\b(?:ask|check with|confirm with|wait for) (?:me|my|us)\b`,
}

// onlyLook is a limit unless goOn follows in the sentence, as in "just read the issue and implement it".
var (
	onlyLook = compiled(order + `(?:only|just) (?:(?:(?:do|give me|want|need) )?(?:an? )?(?:code )?` + look + `|tell me)\b`)
	goOn     = compiled(`\b(?:and|then) (?:fix|implement|add|update|change|write|apply|make|do|refactor|remove)\b`)
)

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

//nolint:misspell // these are not English
var others = []string{
	// German
	`\b(?:(?:ver)?ander|bearbeite|editier|modifizier)(?:e|n|en|t)? (?:\S+ ){0,3}(?:nichts|keine)\b`,
	`\b(?:nichts|nicht|keine \S+|niemals|ohne(?: \S+){0,3}) (?:zu )?(?:(?:ver)?andern|bearbeiten|anfassen|anruhren|editieren|modifizieren|ausfuhren|bauen)\b`,
	`\bkeine (?:code-?)?anderung|\bfass (?:\S+ ){0,4}nichts? an\b|\bfinger weg\b|\bnur (?:lesen|prufen|ansehen|anschauen|reviewen|analysieren|erklaren)\b|(?:^|, |bitte )andere (?:\S+ ){1,4}nicht\b`,
	// French
	`\bne (?:(?:le|la|les|rien|pas|jamais) )*(?:modifie|change|touche|edite|lance|execute|compile)[rz]\b|(?:^|[,;:] |\b(?:mais|et|surtout) )ne (?:le |la |les )?(?:modifie|change|touche|lance|execute|compile)s? (?:surtout )?(?:a )?(?:rien|pas|aucun|jamais)`,
	`\bsans (?:rien )?(?:modifier|changer|toucher)\b|\b(?:aucune|pas de) modification|\bn'(?:edite|ecris|execute)z? (?:rien|pas|aucun)|\blecture seule(?:ment)?[,.]`,
	// Spanish and Portuguese
	`\b(?:no|nunca|nao) (?:l[oa]s? |me )?(?:cambies|cambie|cambiar|modifiques?|modificar|toques?|tocar|edites?|editar|escribas|ejecutes|compiles?|alteres?|alterar|mudes?|mexas?|execute|rode)\b`,
	`\b(?:sin|sem) (?:cambiar|modificar|tocar|editar|alterar|mudar|mexer|hacer cambios|fazer alteracoes)\b|\b(?:no hagas|nao faca) (?:\S+ )?(?:cambio|modificacion|alterac|mudanca)|\b(?:solo|apenas|somente) (?:revisa|revise|lee|leia|analiza|analise|explica|explique)\b`,
	// Italian, Romanian
	`\b(?:non|senza) (?:modificare|cambiare|toccare|scrivere|eseguire|compilare|(?:fare|apportare) (?:\S+ )?modific\w+)\b|\bnessuna modifica\b|\bnu (?:modifica|schimba) nimic\b`,
	// Dutch, Swedish, Danish, Norwegian
	`\b(?:verander|wijzig|bewerk) (?:\S+ ){0,3}(?:niets|niks|geen)\b|\b(?:niets|niks|niet) (?:veranderen|wijzigen|aanpassen|aanraken)\b|\bgeen wijzigingen\b|\bpas (?:niets|niks) aan\b`,
	`\b(?:andra|ror) (?:inte|inget|ingenting)\b|\binga andringar\b|\bikke (?:endre|ændre?)|(?:ændre?|\bendre) (?:ikke|intet|ingenting)\b`,
	// Polish, Czech
	`\bnie (?:zmieniaj|modyfikuj|edytuj|ruszaj|dotykaj|uruchamiaj|wprowadzaj)|\b(?:nemen|nemente|neupravuj|neupravujte)\b`,
	// Turkish, Indonesian, Vietnamese
	`\b(?:degistirme|dokunma|duzenleme yapma|degisiklik yapma)(?:yin|den)?(?:$|[,;.!])`,
	`\bjangan (?:meng|di)?(?:ubah|edit|sentuh)|\b(?:dung|khong duoc) (?:sua|thay doi|chinh sua)\b`,
	// Russian, Ukrainian
	`(?:^|\PL)не (?:надо |нужно )?(?:ничего )?(?:меня|изменя|трога|редактирова|запуска|зміню|чіпа)(?:й|ть|ти|я)|(?:^|\PL)не (?:редактируй|правь|вноси|редагуй)|без (?:изменений|правок|змін)|только (?:посмотри|проверь|прочитай|ревью)`,
	// Chinese, Japanese, Korean
	`(?:不要|(?:^|[^分区區特类類识識级級个個])[别別]|不得|禁止|请勿|請勿|不许|不准|不用)[^，。,]{0,8}(?:改|动|動|编辑|編輯|碰|运行|運行|执行|构建|编译)|不(?:做|作)任何(?:修改|更改)|只(?:做|需|要)?(?:审查|審查|评审|看|分析)`,
	`(?:変更|編集|修正|実行|ビルド)[はをも]?(?:一切)?(?:しないで|せず|禁止|しないこと|不要|するな|加えないで)|(?:触ら|変え|いじら|書き換え)(?:ないで|ず)|レビュー(?:だけ|のみ)`,
	`(?:수정|변경|편집|실행|빌드)(?:은|는|을|를)? ?(?:하지 ?(?:마|말)|금지)|(?:바꾸|건드리|고치)지 ?(?:마|말)|(?:리뷰|검토)만`,
	// Arabic, Hindi
	`لا (?:تغير|تغيّر|تعدل|تعدّل|تلمس)|(?:بدون|دون) (?:أي )?(?:تعديل|تغيير)|(?:मत|न) (?:बदल|छु|छू)|बदलाव (?:मत|न) `,
}

// The limits in other languages whose scope is known. Each is a whole clause.
//
//nolint:misspell // these are not English
var otherScopes = []struct {
	acts   Acts
	clause func() *regexp.Regexp
}{
	{changes, wholeClause(`(?:ver)?andere (?:bitte |noch )*nichts(?: am code)?|nichts (?:ver)?andern|nur (?:lesen|prufen|ansehen|anschauen|reviewen|analysieren|erklaren)|` +
		`ne (?:modifie|change|touche)z? (?:a )?rien|(?:no|nao) (?:cambies|modifiques|toques|altere|mude|modifique) nada|(?:solo|apenas) (?:revisa|revise|explica|explique)|` +
		`non (?:modificare|cambiare|toccare) (?:nulla|niente)|nu (?:modifica|schimba) nimic|niets (?:wijzigen|veranderen)|(?:verander|wijzig) niets|andra ingenting|ikke endre noe|` +
		`niczego nie zmieniaj|nic nemen|hicbir seyi degistirme|jangan ubah apa ?pun|dung sua gi ca|ничего не (?:меняй|трогай|изменяй)|только (?:посмотри|проверь)|нічого не змінюй|` +
		`不要(?:修改|改动|改)任何(?:文件|东西|代码|内容)|只审查|何も(?:変更|編集)しないで(?:ください)?|レビューだけして|아무것도 (?:수정|변경)하지 ?마(?:세요)?|لا تغير أي شيء|कुछ भी मत बदलो`)},
	{Commits, wholeClause(`nicht committen|committe (?:noch )?nichts?|ne commite?z? (?:pas|rien)|ne fais pas de commit|no hagas commits?|nao faca commits?|non (?:fare commit|committare)|` +
		`niet committen|nie commituj|не (?:коммить|делай коммит|коміть)|不要提交|コミットしないで(?:ください)?|커밋하지 ?마(?:세요)?`)},
	{Pushes, wholeClause(`nicht pushen|pushe? (?:noch )?nichts?|ne (?:pousse|push)z? (?:pas|rien)|no hagas push|nao faca push|non (?:fare push|pushare)|` +
		`niet pushen|nie pushuj|не (?:пушь|делай пуш)|不要推送|プッシュしないで(?:ください)?|푸시하지 ?마(?:세요)?`)},
	{Installs, wholeClause(`nichts installieren|installiere nichts|n'installez? rien|no instales nada|nao instale nada|non installare (?:nulla|niente)|` +
		`niets installeren|ничего не устанавливай|不要安装(?:任何东西)?|インストールしないで(?:ください)?|설치하지 ?마(?:세요)?`)},
}

//nolint:misspell // these are not English
func wholeClause(pattern string) func() *regexp.Regexp {
	return compiled(`(?:^|[,;、] *|\b(?:aber|mais|pero|mas|ma|maar) )(?:(?:bitte|noch|por favor|todavia|ainda|nog|пока|先|请|暂时|まだ|아직) ?)*(?:` + pattern +
		`)(?: (?:bitte|encore|todavia|aun|ainda|ancora|пока))?(?:[.!。]*$|[,;、])`)
}

var limits = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, list := range [][]string{english, others} {
		for _, pattern := range list {
			patterns = append(patterns, regexp.MustCompile(pattern))
		}
	}
	return patterns
})

// onlyRemote matches a whole sentence that is worded like a limit on edits, but puts only a running system out of bounds.
var onlyRemote = compiled(`^(?:please )?(?:(?:do not|don'?t|never) (?:touch|change|modify|write to) |leave |stay (?:out of|away from) |hands off )?` +
	`(?:the |our |my )?(?:production|prod|staging|live)(?: (?:database|db|server|cluster|system|environment|site)s?)?(?: alone| (?:is|are) off[ -]limits)?[.!]?$`)

var remoteWork = compiled(`\b(?:push|deploy|publish|releas|upload|download|send|post|e-?mail|ssh|sudo|network|internet|drop|production|prod\b|pull request|pay|spend)`)

var localWork = compiled(`\b(?:` + change + `|` + edits + `|(?:files?|folders?|director(?:y|ies)|scripts?|configs?|tests|anything else)\b)|\w/`)

// machineLine matches a line of a log, which starts with a time to the second,
// a compiler's message, and a line of code that opens a block.
var machineLine = compiled(`^\[?(?:[\d/-]{8,10}[ T])?\d\d:\d\d:\d|^\S+\.\w+[:(]\d+[:,)]|\{$`)

// cues holds the words that limits are made with. Every pattern in Latin script needs one.
var cues = wordSet(`
	no not never dont cant cannot mustnt shouldnt didnt nothing none nor neither nobody zero only just without except unless until before first
	avoid refrain hold stop wait ask confirm approval permission leave keep stay remain limit limits restrict confine hands off freeze frozen
	must should always forbid forbidden prohibited banned disallowed careful untouched unchanged readonly offline skip instead rather mine myself
	actually cancel scratch forget ignore revoke retract mind later postpone nope
	nicht nichts kein keine keinen nie niemals nur ohne weg  ne pas rien jamais sans aucun aucune seule seulement n'edite n'editez n'ecris n'execute n'executez
	nunca nada sin solo nao sem apenas somente  non senza nessuna mai nu  niet niets niks geen nooit  inte inget ingenting inga ikke intet
	nie nemen nemente neupravuj neupravujte  degistirme degistirmeyin degistirmeden dokunma dokunmayin yapma yapmayin  jangan dung khong`)

var commonEnglish = wordSet(`the and this that with for you it of to is are was please now then thanks thank ok okay yes continue next go good
	what why how can we my be have from fix add`)
